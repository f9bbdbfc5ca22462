"""The same program as gtk3_notes.py, in Qt."""

import os
import sys
import time
from importlib import import_module
from pathlib import Path

qt = import_module(os.environ.get("QT_BINDING", "PyQt6") + ".QtWidgets")


def say(*words):
    print(*words, flush=True)


def button(label, act):
    made = qt.QPushButton(label)
    made.clicked.connect(lambda: act())
    row.addWidget(made)
    return made


def save():
    if path := qt.QFileDialog.getSaveFileName(window, "Save the note")[0]:
        Path(path).write_text(body.toPlainText(), encoding="utf-8")
        say("saved")


def details():
    dialog = qt.QDialog(window, windowTitle="Details")
    grid, urgent = qt.QGridLayout(dialog), qt.QCheckBox("&Urgent")
    name, city, secret, colour = qt.QLineEdit(), qt.QLineEdit(), qt.QLineEdit(), qt.QComboBox()
    copies = qt.QSpinBox(maximum=10)
    secret.setEchoMode(qt.QLineEdit.EchoMode.Password)
    colour.addItems(["Red", "Green", "Blue"])
    rows = {"&Name:": name, "City:": city, "Password": secret, "Copies": copies, "Colour": colour}
    for at, (text, field) in enumerate(rows.items()):
        label = qt.QLabel(text)
        if "&" in text:
            label.setBuddy(field)
        grid.addWidget(label, at, 0)
        grid.addWidget(field, at, 1)
    standard = qt.QDialogButtonBox.StandardButton
    buttons = qt.QDialogButtonBox(standard.Ok | standard.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    grid.addWidget(urgent, len(rows), 1)
    grid.addWidget(buttons, len(rows) + 1, 1)
    if dialog.exec():
        texts = (name.text(), city.text(), secret.text())
        say("details", *texts, copies.value(), colour.currentText(), urgent.isChecked())


program = qt.QApplication(sys.argv[:1])
program.setApplicationName("notes")
window, middle, body = qt.QMainWindow(windowTitle="Notes"), qt.QWidget(), qt.QPlainTextEdit()
column, row = qt.QVBoxLayout(middle), qt.QHBoxLayout()
menu = window.menuBar().addMenu("&File")
menu.addAction("Save &As...").triggered.connect(save)
menu.addMenu("&Export").addAction("&Plain text").triggered.connect(lambda: say("plain"))
button("&Details...", details)
button("&Delete", lambda: say("deleted"))
button("Add", lambda: say("first"))
button("Add", lambda: say("second"))
button("Freeze", lambda: time.sleep(60))
button("Save", lambda: say("toolbar"))
changing = button("Start", lambda: changing.setText("Erase"))
button("Print", lambda: None).setEnabled(False)
button("Hidden", lambda: None).hide()
column.addLayout(row)
column.addWidget(qt.QLabel("Note"))
column.addWidget(body)
window.setCentralWidget(middle)
window.show()
program.exec()
