"""A GTK 4 form to drive. It prints what was filled in."""

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk  # noqa: E402


def done(_):
    texts = (name.get_text(), city.get_text(), secret.get_text())
    print("details", *texts, colour.get_selected_item().get_string(), urgent.get_active(), flush=True)


GLib.set_prgname("form")
window, grid = Gtk.Window(title="Details"), Gtk.Grid()
name, city, secret = Gtk.Entry(), Gtk.Entry(), Gtk.PasswordEntry()
colour = Gtk.DropDown.new_from_strings(["Red", "Green", "Blue"])
urgent, ok = Gtk.CheckButton.new_with_mnemonic("_Urgent"), Gtk.Button.new_with_mnemonic("_OK")
for row, (text, field) in enumerate(
    {"_Name:": name, "City:": city, "Password": secret, "Colour": colour}.items()
):
    label = Gtk.Label.new_with_mnemonic(text)
    if "_" in text:
        label.set_mnemonic_widget(field)
    grid.attach(label, 0, row, 1, 1)
    grid.attach(field, 1, row, 1, 1)
grid.attach(urgent, 1, 4, 1, 1)
grid.attach(ok, 1, 5, 1, 1)
grid.attach(Gtk.Button(label="Hidden", visible=False), 0, 5, 1, 1)
ok.connect("clicked", done)
window.set_child(grid)
window.present()
GLib.MainLoop().run()
