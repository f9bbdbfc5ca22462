"""One small application, behind fakes of UI Automation, AXUIElement and adb. None is the real thing."""

import io
import json
import shlex
import socketserver
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace as Space
from xml.sax.saxutils import quoteattr

import PIL.Image

SIZE = (800, 900)
APP = "com.example.notes"


@dataclass(eq=False)
class Widget:
    kind: str
    label: str = ""
    value: str = ""
    checked: bool = False
    enabled: bool = True
    opens: tuple = ()
    box: tuple = (0, 0, *SIZE)


class Application:
    """`events` has what was done to it."""

    def __init__(self):
        self.events, self.focused, self.open, self.title = [], None, None, "Notes"
        colours = tuple(Widget("option", each) for each in ("Red", "Green"))
        self.window = Widget("window")
        self.widgets = [
            Widget("menu", "File", opens=(Widget("item", "Export…"), Widget("item", "Erase"))),
            Widget("label", "City:"),
            Widget("field", value="old"),
            Widget("password", "Password", "hunter2"),
            Widget("checkbox", "Urgent"),
            Widget("dropdown", "Colour", "Red", opens=colours),
            *(Widget("button", each) for each in ("Save", "Delete", "Add", "Add")),
            Widget("button", "Print", enabled=False),
        ]
        for row, widget in enumerate(self.widgets):
            widget.box = (0, 50 * row, 200, 40)
            for at, item in enumerate(widget.opens):
                item.box = (400, 50 * at, 200, 40)

    def __getitem__(self, kind):
        return next(each for each in self.widgets if each.kind == kind)

    def showing(self):
        return [*self.widgets, *(self.open.opens if self.open else ())]

    def press(self, widget):
        opener, self.open, self.focused = self.open, widget if widget.opens else None, widget
        if widget.kind == "checkbox":
            widget.checked = not widget.checked
        elif widget.kind == "option":
            opener.value = widget.label
        elif widget.kind in {"button", "item"}:
            self.events.append(f"{widget.label}@{widget.box[1]}" if widget.label == "Add" else widget.label)
        return True

    def tap(self, x, y):
        hit = [w for w in self.showing() if 0 <= x - w.box[0] < w.box[2] and 0 <= y - w.box[1] < w.box[3]]
        self.press(hit[0]) if hit else self.events.append((x, y))

    def write(self, text):
        self.focused.value += text

    def children(self, widget):
        return self.widgets if widget is self.window else widget.opens if widget is self.open else ()


def picture():
    return PIL.Image.new("RGB", SIZE, "white")


def windows_modules(app):
    kinds = {"window": "Window", "menu": "MenuItem", "item": "MenuItem", "label": "Text", "field": "Edit"}
    kinds |= {"password": "Edit", "checkbox": "CheckBox", "dropdown": "ComboBox", "option": "ListItem"}
    ids = {"Invoke": 10000, "Value": 10002, "RangeValue": 10003, "ExpandCollapse": 10005, "Window": 10009}
    ids |= {"SelectionItem": 10010, "Toggle": 10015}

    def control(widget):
        def press(waitTime):
            return app.press(widget)

        def set_value(value, waitTime):
            widget.value = value
            return True

        value = {"Value": Space(Value=widget.value, IsReadOnly=False, SetValue=set_value)}
        expands = {"ExpandCollapse": Space(Expand=press)}
        patterns = {
            "window": {"Window": Space(IsModal=False)},
            "field": value,
            "password": value,
            "dropdown": value | expands,
            "menu": expands,
            "checkbox": {"Toggle": Space(Toggle=press, ToggleState=int(widget.checked))},
            "option": {"SelectionItem": Space(Select=press, IsSelected=False)},
            "label": {},
        }.get(widget.kind, {"Invoke": Space(Invoke=press)})
        x, y, width, height = widget.box
        return Space(
            Name=app.title if widget is app.window else widget.label,
            ControlTypeName=kinds.get(widget.kind, "Button") + "Control",
            ClassName="Widget",
            ProcessId=4_200_000,
            NativeWindowHandle=7,
            BoundingRectangle=Space(left=x, top=y, right=x + width, bottom=y + height),
            IsOffscreen=False,
            IsEnabled=widget.enabled,
            IsPassword=widget.kind == "password",
            HasKeyboardFocus=widget is app.focused,
            GetRuntimeId=lambda: [42, id(widget)],
            GetChildren=lambda: [control(each) for each in app.children(widget)],
            GetPattern={ids[name]: pattern for name, pattern in patterns.items()}.get,
            GetTopLevelControl=lambda: control(app.window),
            SetFocus=lambda: app.press(widget),
        )

    library = Space(
        PatternId=Space(**{f"{name}Pattern": number for name, number in ids.items()}),
        InitializeUIAutomationInCurrentThread=lambda: None,
        GetRootControl=lambda: Space(GetChildren=lambda: [control(app.window)]),
        GetForegroundControl=lambda: control(app.window),
        ControlFromPoint=lambda x, y: control(app.window),
        GetScreenSize=lambda: SIZE,
        SetForegroundWindow=lambda handle: True,
        Click=lambda x, y, wait: app.tap(x, y),
        SetCursorPos=lambda x, y: True,
        mouse_event=lambda flags, x, y, turn, extra: app.events.append("down" if turn < 0 else "up"),
        PressKey=lambda code, wait: app.events.append({0x11: "ctrl", 0x53: "s", 0x1B: "escape"}[code]),
        ReleaseKey=lambda code, wait: None,
        SendUnicodeChar=app.write,
    )
    return {"uiautomation": library, "comtypes": Space(COMError=ConnectionError)}


def macos_modules(app):
    kinds = {"window": "Window", "menu": "MenuButton", "item": "MenuItem", "label": "StaticText"}
    kinds |= {"field": "TextField", "password": "TextField", "checkbox": "CheckBox"}
    kinds |= {"dropdown": "PopUpButton", "option": "MenuItem"}
    app.trusted, unsupported = True, -25205

    def copy(element, name, _):
        if isinstance(element, str):
            known = {"AXWindows": [app.window], "AXFocusedApplication": "app", "AXFocusedWindow": app.window}
        else:
            x, y, width, height = element.box
            known = {
                "AXRole": "AX" + kinds.get(element.kind, "Button"),
                "AXSubrole": "AXSecureTextField" if element.kind == "password" else None,
                "AXTitle": app.title if element is app.window else element.label,
                "AXValue": {"label": element.label, "checkbox": int(element.checked)}.get(
                    element.kind, element.value
                ),
                "AXEnabled": element.enabled,
                "AXFocused": element is app.focused,
                "AXPosition": Space(x=float(x), y=float(y)),
                "AXSize": Space(width=float(width), height=float(height)),
                "AXChildren": app.children(element),
                "AXWindow": app.window,
            }
        return (0, known[name]) if name in known else (unsupported, None)

    def put(element, name, value):
        if name == "AXValue":
            element.value = value
        elif name == "AXFocused":
            app.focused = element
        return 0

    def post(tap, event):
        if event.kind == "up":
            app.tap(*event.at)
        elif event.kind == "wheel":
            app.events.append("down" if event.turn < 0 else "up")
        elif event.kind == "key" and event.down and event.text:
            app.write(event.text)
        elif event.kind == "key" and event.down:
            app.events += [{1 << 18: "ctrl"}[event.flags], {1: "s"}[event.code]]

    services = Space(
        kAXTrustedCheckOptionPrompt="AXTrustedCheckOptionPrompt",
        kAXValueCGPointType=1,
        kAXValueCGSizeType=2,
        AXIsProcessTrustedWithOptions=lambda options: app.trusted,
        AXUIElementCreateSystemWide=lambda: "system",
        AXUIElementCreateApplication=lambda pid: "app",
        AXUIElementSetMessagingTimeout=lambda element, seconds: 0,
        AXUIElementCopyAttributeValue=copy,
        AXUIElementSetAttributeValue=put,
        AXUIElementPerformAction=lambda element, action: (
            0 if action != "AXPress" or app.press(element) else 1
        ),
        AXUIElementCopyElementAtPosition=lambda system, x, y, _: (0, app.window),
        AXUIElementGetPid=lambda element, _: (0, 4_200_000),
        AXValueGetValue=lambda value, kind, _: (True, value),
    )
    owner = {"kCGWindowOwnerPID": 4_200_000, "kCGWindowOwnerName": "Notes", "kCGWindowLayer": 0}
    numbers = ("kCGWindowListOptionOnScreenOnly", "kCGNullWindowID", "kCGHIDEventTap", "kCGMouseButtonLeft")
    quartz = Space(
        **dict.fromkeys((*numbers, "kCGMouseEventClickState", "kCGScrollEventUnitLine"), 0),
        kCGEventLeftMouseDown="down",
        kCGEventLeftMouseUp="up",
        kCGEventMouseMoved="moved",
        CGWindowListCopyWindowInfo=lambda option, window: [owner],
        CGMainDisplayID=lambda: 1,
        CGDisplayBounds=lambda display: Space(size=Space(width=SIZE[0], height=SIZE[1])),
        CGEventCreateMouseEvent=lambda source, kind, at, button: Space(kind=kind, at=at),
        CGEventCreateScrollWheelEvent=lambda source, unit, count, turn, across: Space(
            kind="wheel", turn=turn
        ),
        CGEventCreateKeyboardEvent=lambda source, code, down: Space(
            kind="key", code=code, down=down, text=""
        ),
        CGEventSetIntegerValueField=lambda event, field, value: None,
        CGEventSetFlags=lambda event, flags: setattr(event, "flags", flags),
        CGEventKeyboardSetUnicodeString=lambda event, length, text: setattr(event, "text", text),
        CGEventPost=post,
    )
    return {"ApplicationServices": services, "Quartz": quartz}


def _hierarchy(app):
    kinds = {"label": "TextView", "item": "TextView", "field": "EditText", "password": "EditText"}
    kinds |= {
        "checkbox": "CheckBox",
        "dropdown": "Spinner",
        "option": "CheckedTextView",
        "window": "FrameLayout",
    }

    def view(widget, inner=""):
        x, y, width, height = widget.box
        holds_text = widget.kind in {"field", "password", "dropdown"}
        attributes = {
            "text": widget.value if holds_text else widget.label,
            "content-desc": widget.label * holds_text,
            "resource-id": f"{APP}:id/keep" * (widget.label == "Save"),
            "class": "android.widget." + kinds.get(widget.kind, "Button"),
            "package": APP,
            "checkable": widget.kind == "checkbox",
            "checked": widget.checked,
            "clickable": widget.kind not in {"label", "window"},
            "enabled": widget.enabled,
            "focused": widget is app.focused,
            "password": widget.kind == "password",
            "bounds": f"[{x},{y}][{x + width},{y + height}]",
        }
        spelled = (
            f"{k}={quoteattr(v if isinstance(v, str) else json.dumps(v))}" for k, v in attributes.items()
        )
        return f"<node {' '.join(spelled)}>{inner}</node>"

    body = view(app.window, "".join(map(view, app.showing())))
    head = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
    return f'{head}<hierarchy rotation="0">{body}</hierarchy>UI hierchary dumped to: /dev/tty\n'


def _answer(app, argv):
    """Like adb, it joins the arguments, and the device's shell splits them again."""
    lexer = shlex.shlex(" ".join(argv[1:]), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    match list(lexer):
        case ["uiautomator", "dump", "/dev/tty"]:
            return _hierarchy(app).encode()
        case ["screencap", "-p"]:
            picture().save(saved := io.BytesIO(), "PNG")
            return saved.getvalue()
        case ["wm", "size"]:
            return b"Physical size: %dx%d\n" % SIZE
        case ["input", "tap", x, y]:
            app.tap(int(x), int(y))
        case ["input", "text", text]:
            app.write(text.replace("%s", " "))
        case ["input", "keyevent", "KEYCODE_MOVE_END", *deletes]:
            app.focused.value = app.focused.value[: max(0, len(app.focused.value) - len(deletes))]
        case ["input", "keycombination", "KEYCODE_CTRL_LEFT", "KEYCODE_S"]:
            app.events += ["ctrl", "s"]
        case ["input", "swipe", _, start, _, end, _]:
            app.events.append("down" if int(end) < int(start) else "up")
        case ["monkey", "-p", package, *_] if package != APP:
            return b"** No activities found to run, monkey aborted.\n"
        case ["monkey", *_]:
            app.events.append("launched")
        case other:
            return f"Error: unknown command {other}".encode()
    return b""


@contextmanager
def adb_in(folder, app):
    """Puts an `adb` in the folder, which passes each command on to the application."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(_answer(app, json.loads(self.rfile.readline())))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        (folder / "adb").write_text(
            f"#!{sys.executable} -IS\nimport json, socket, sys\n"
            f"line = socket.create_connection({server.server_address})\n"
            "line.sendall(json.dumps(sys.argv[1:]).encode() + b'\\n')\n"
            "sys.stdout.buffer.write(line.makefile('rb').read())\n"
        )
        (folder / "adb").chmod(0o755)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield
        server.shutdown()
