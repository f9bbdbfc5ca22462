"""A list that scrolls, with a button just below it, an expander, and a question."""

from importlib import import_module

import_module("gi").require_version("Gtk", "3.0")
Gtk = import_module("gi.repository.Gtk")


def say(*words):
    print(*words, flush=True)


def ask(_):
    dialog = Gtk.MessageDialog(
        transient_for=window, buttons=Gtk.ButtonsType.YES_NO, text="Delete every part?"
    )
    say("yes" if dialog.run() == Gtk.ResponseType.YES else "no")
    dialog.destroy()


window, column, parts = Gtk.Window(title="Stock"), Gtk.Box(orientation=1), Gtk.ListStore(str)
for number in range(60):
    parts.append([f"Part {number}"])
view, pane = Gtk.TreeView(model=parts), Gtk.ScrolledWindow(min_content_height=150)
view.append_column(Gtk.TreeViewColumn("Name", Gtk.CellRendererText(), text=0))
view.connect("button-release-event", lambda *_: say(parts[view.get_cursor()[0]][0]))
pane.add(view)
button, expander, serial = Gtk.Button(label="Finish"), Gtk.Expander(label="Advanced"), Gtk.Entry()
button.connect("clicked", ask)
serial.set_placeholder_text("Serial")
serial.connect("changed", lambda _: say(serial.get_text()))
expander.add(serial)
for each in (pane, button, expander):
    column.add(each)
window.add(column)
window.show_all()
Gtk.main()
