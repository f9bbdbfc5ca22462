import pytest


def labels(found):
    return [(each.kind, each.label) for each in found.elements]


@pytest.mark.parametrize(
    ("markup", "kind", "label"),
    [
        ("<button>\n  Save\n  <b>all</b> &amp; go\n</button>", "button", "Save all & go"),
        ('<button aria-label="Close">×</button>', "button", "Close"),
        ('<button>{busy ? "Saving" : "Save"}</button>', "button", "Saving / Save"),
        ("<button>{`Buy ${count} items`}</button>", "button", "Buy … items"),
        ("<button>{NAMES.save}</button>", "button", "Keep"),
        ("<button>{t('form.send')}</button>", "button", "Send it"),
        ("<button>{t('absent', 'Fallback')}</button>", "button", "Fallback"),
        ('<button><FormattedMessage id="x" defaultMessage="Print" /></button>', "button", "Print"),
        ('<input type="submit" value="Sign in" />', "button", "Sign in"),
        ("<div onClick={open}>More</div>", "button", "More"),
        ("<Pressed>Alias</Pressed>", "button", "Alias"),
        ("<Fancy>Styled</Fancy>", "button", "Styled"),
        ('<Tooltip title="Edit"><IconButton><Pen /></IconButton></Tooltip>', "button", "Edit"),
        ("<IconButton><DeleteIcon /></IconButton>", "button", "delete"),
        ('<Button component={Link} to="/new">New</Button>', "link", "New"),
        ('<a href="/?a=1&b=2"><img alt="Home" /></a>', "link", "Home"),
        ('<><label htmlFor="m">Mail</label><p><input id="m" placeholder="you@" /></p></>', "input", "Mail"),
        ('<label><input type="checkbox" /> Agree</label>', "input", "Agree"),
        ('<TextField label="City" />', "input", "City"),
        ('<Form.Item label="Age"><InputNumber /></Form.Item>', "input", "Age"),
        ('<FormControlLabel control={<Switch />} label="Dark" />', "input", "Dark"),
        ('<Form.Control placeholder="Search" />', "input", "Search"),
        ('<input {...register("zip")} />', "input", "zip"),
    ],
)
def test_a_control_is_named_as_a_person_would_name_it(scanned, markup, kind, label):
    found = scanned(
        {
            "package.json": "{}",
            "public/locales/en/common.json": '{"form": {"send": "Send it"}}',
            "public/locales/de/common.json": '{"form": {"send": "Senden"}}',
            "src/names.ts": "export const NAMES = { save: 'Keep' } as const;",
            "src/App.tsx": "import { Button as Pressed } from 'kit';\nimport { NAMES } from '@/names';\n"
            f"const Fancy = styled.button`color: red`;\nexport const App = (): Node => ({markup});",
        },
        "src",
    )
    assert (found.framework, labels(found), found.notes) == ("react", [(kind, label)], [])


def test_what_is_no_control_is_left_out(scanned):
    found = scanned(
        {
            "App.jsx": """
                // <button>Comment</button>
                const text = "<button>String</button>";
                const SaveButton = () => <button>Save</button>;
                export default () => (
                  <Switch>
                    <ButtonGroup onClick={(e) => e.stopPropagation()}><SaveButton /></ButtonGroup>
                    <input type="hidden" name="token" />
                    <Select label="Size"><MenuItem>S</MenuItem><MenuItem>L</MenuItem></Select>
                  </Switch>
                );
                """,
            "App.test.jsx": "render(<button>Test</button>)",
            "node_modules/kit/Button.jsx": "<button>Dependency</button>",
            "dist/App.js": "<button>Built</button>",
        }
    )
    assert labels(found) == [("button", "Save"), ("input", "Size")]
    assert found.elements[1].choices == ["S", "L"]


def test_a_loop_over_a_constant_list_gives_each_item(scanned):
    found = scanned(
        {
            "Nav.js": """
                const PAGES = [{ to: "/", name: "Home" }, { to: "/shop", name: "Shop" }];
                export const Nav = () => PAGES.map(({ to, name }) => <NavLink to={to}>{name}</NavLink>);
                """
        }
    )
    assert [(each.label, each.target) for each in found.elements] == [("Home", "/"), ("Shop", "/shop")]


def test_routes_are_whole_paths_from_tags_objects_and_files(scanned):
    found = scanned(
        {
            "package.json": '{"dependencies": {"next": "16"}}',
            "app/(shop)/cart/[id]/page.tsx": "export default () => <p />;",
            "router.ts": """
                enum Paths { Admin = "/admin" }
                createBrowserRouter([{ path: Paths.Admin, children: [{ path: "users", Component: Users }] }]);
                const file = { path: "/tmp/x", size: 1 };
                """,
            "Routes.jsx": """
                <Route path="/team"><Route index element={<A />} /><PrivateRoute path=":id" /></Route>
                """,
        }
    )
    assert {each.label for each in found.elements} == {
        "/cart/:id",
        "/admin",
        "/admin/users",
        "/team",
        "/team/:id",
    }


def test_a_syntax_error_is_noted_and_the_rest_is_read(scanned):
    found = scanned({"App.jsx": "const A = () => <button>Größe</button>;\nconst = {{;".encode("cp1252")})
    assert labels(found) == [("button", "Größe")]
    assert found.notes == ["App.jsx has a syntax error near line 2; the rest was read."]


def test_a_component_that_wraps_one_field_is_that_field_under_the_label_it_is_given(scanned):
    found = scanned(
        {
            "parts.jsx": """
                export const Line = ({label, ...rest}) => <label>{label}<input {...rest}/></label>;
                export function Tick({label}) { return <label><input type="checkbox"/>{label}</label> }
                export const Badge = ({label}) => <b>{label}</b>;
                """,
            "App.jsx": """
                import {Line, Tick, Badge} from "./parts";
                const App = () => <p>
                    <Line label="E-mail"/><Line label="PIN" type="password"/>
                    <Tick label="Stay"/><Badge label="New"/>
                </p>;
                """,
        }
    )
    assert [(each.label, each.type) for each in found.elements if each.file == "App.jsx"] == [
        ("E-mail", "text"),
        ("PIN", "password"),
        ("Stay", "checkbox"),
    ]
