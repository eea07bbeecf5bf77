package org.example.squares;

import android.app.Activity;
import android.os.Bundle;
import android.view.Gravity;
import android.widget.TextView;

public class MainActivity extends Activity {
    @Override
    protected void onCreate(Bundle state) {
        super.onCreate(state);
        TextView text = new TextView(this);
        text.setGravity(Gravity.CENTER);
        setContentView(text);
        // A kernel's first launch compiles it, which must not hold up the screen.
        new Thread(() -> {
            String report = Squares.report();
            runOnUiThread(() -> text.setText(report));
        }).start();
    }
}
