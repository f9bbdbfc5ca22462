<resources><string name="user">Benutzer</string></resources>
