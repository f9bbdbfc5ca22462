<TextView xmlns:android="http://schemas.android.com/apk/res/android" android:id="@+id/title" android:text="@{@string/title}" />
