<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:id="@+id/root" android:layout_width="match_parent">
    <include layout="@layout/header" />
    <com.google.android.material.textfield.TextInputLayout android:hint="@string/user">
        <com.google.android.material.textfield.TextInputEditText android:id="@+id/user" />
    </com.google.android.material.textfield.TextInputLayout>
    <TextView android:labelFor="@id/secret" android:text="Password" />
    <EditText android:id="@+id/secret" android:inputType="textPassword" />
    <Spinner android:id="@+id/region" android:entries="@array/regions" />
    <CheckBox android:id="@+id/remember" android:text="@string/remember" />
    <Button android:id="@+id/go" android:text="@string/go" />
    <ImageButton android:id="@+id/close" android:contentDescription="@android:string/cancel" />
</LinearLayout>
