<resources>
    <string name="title">Caf\u00e9 <b>notes</b></string>
    <string name="user">User name</string>
    <string name="remember">Don\'t ask again</string>
    <string name="go">@string/go_on</string>
    <string name="go_on">"Go on"</string>
    <string-array name="regions"><item>North</item><item>South</item></string-array>
</resources>
