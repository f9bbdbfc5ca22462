"""A GTK 3 program to drive. It prints a line for each thing that happens to it."""

import sys
import time
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402


def say(*words):
    print(*words, flush=True)


def button(label, act):
    made = Gtk.Button.new_with_mnemonic(label)
    made.connect("clicked", lambda _: act())
    return made


def menu(label, *items):
    head, body = Gtk.MenuItem.new_with_mnemonic(label), Gtk.Menu()
    head.set_submenu(body)
    for each in items:
        body.append(each)
    return head


def item(label, act):
    made = Gtk.MenuItem.new_with_mnemonic(label)
    made.connect("activate", lambda _: act())
    return made


def save():
    dialog = Gtk.FileChooserDialog(title="Save the note", parent=window, action=Gtk.FileChooserAction.SAVE)
    dialog.add_buttons("_Cancel", Gtk.ResponseType.CANCEL, "_Save", Gtk.ResponseType.OK)
    if dialog.run() == Gtk.ResponseType.OK:
        Path(dialog.get_filename()).write_text(body.get_buffer().props.text, encoding="utf-8")
        say("saved")
    dialog.destroy()


def details():
    dialog = Gtk.Dialog(title="Details", parent=window)
    dialog.add_buttons("_Cancel", Gtk.ResponseType.CANCEL, "_OK", Gtk.ResponseType.OK)
    name, city, secret, copies = Gtk.Entry(), Gtk.Entry(), Gtk.Entry(visibility=False), Gtk.SpinButton()
    copies.set_range(0, 10)
    colour, urgent, grid = Gtk.ComboBoxText(), Gtk.CheckButton.new_with_mnemonic("_Urgent"), Gtk.Grid()
    for each in ("Red", "Green", "Blue"):
        colour.append_text(each)
    colour.set_active(0)
    rows = {"_Name:": name, "City:": city, "Password": secret, "Copies": copies, "Colour": colour}
    for row, (text, field) in enumerate(rows.items()):
        label = Gtk.Label.new_with_mnemonic(text)
        if "_" in text:
            label.set_mnemonic_widget(field)
        grid.attach(label, 0, row, 1, 1)
        grid.attach(field, 1, row, 1, 1)
    grid.attach(urgent, 1, len(rows), 1, 1)
    dialog.get_content_area().add(grid)
    dialog.show_all()
    if dialog.run() == Gtk.ResponseType.OK:
        texts = (name.get_text(), city.get_text(), secret.get_text())
        say("details", *texts, copies.get_value_as_int(), colour.get_active_text(), urgent.get_active())
    dialog.destroy()


GLib.set_prgname("notes")
window, body = Gtk.Window(title=sys.argv[1] if sys.argv[1:] else "Notes"), Gtk.TextView()
column, bar, row, canvas = Gtk.VBox(), Gtk.MenuBar(), Gtk.HBox(), Gtk.EventBox(height_request=60)
export = menu("_Export", item("_Plain text", lambda: say("plain")))
bar.append(menu("_File", item("Save _As…", save), export))
row.add(button("_Details…", details))
row.add(button("_Delete", lambda: say("deleted")))
row.add(button("Add", lambda: say("first")))
row.add(button("Add", lambda: say("second")))
row.add(button("Freeze", lambda: time.sleep(60)))
row.add(button("Save", lambda: say("toolbar")))
row.add(changing := button("Start", lambda: changing.set_label("Erase")))
row.add(Gtk.Button(label="Print", sensitive=False))
row.add(Gtk.Button(label="Hidden", no_show_all=True))
canvas.connect("button-press-event", lambda *_: say("canvas"))
body.set_size_request(400, 120)
for part in (canvas, bar, row, Gtk.Label(label="Note", xalign=0), body):
    column.add(part)
window.add(column)
window.show_all()
Gtk.main()
