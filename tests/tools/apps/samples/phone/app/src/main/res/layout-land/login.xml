<Button xmlns:android="http://schemas.android.com/apk/res/android" android:id="@+id/go" android:text="@string/go" />
