"""The same program as gtk3_stock.py in Qt, with a date in place of the expander."""

from importlib import import_module

qt = import_module("PyQt6.QtWidgets")


def say(*words):
    print(*words, flush=True)


def ask():
    answer = qt.QMessageBox.question(window, "Stock check", "Delete every part?")
    say("yes" if answer == qt.QMessageBox.StandardButton.Yes else "no")


program = qt.QApplication(["stock"])
window, parts, button = qt.QWidget(windowTitle="Stock"), qt.QListWidget(), qt.QPushButton("Finish")
parts.addItems([f"Part {number}" for number in range(60)])
parts.itemClicked.connect(lambda item: say(item.text()))
button.clicked.connect(ask)
due = qt.QDateEdit(displayFormat="yyyy-MM-dd")
due.dateChanged.connect(lambda date: say(date.toPyDate()))
form = qt.QFormLayout(window)
form.addRow(parts)
form.addRow(button)
form.addRow("Due:", due)
window.show()
program.exec()
