package dev.deckwire.companion

import android.app.PendingIntent
import android.content.BroadcastReceiver
import android.content.Context
import android.content.Intent
import android.net.Uri
import android.os.Build
import androidx.core.app.NotificationChannelCompat
import androidx.core.app.NotificationCompat
import androidx.core.app.NotificationManagerCompat
import kotlinx.coroutines.MainScope
import kotlinx.coroutines.launch

val Context.notifications get() = NotificationManagerCompat.from(this)

/** Before Android 12, a button works on the lock screen whatever it asks for. An activity never opens there. */
val BUTTONS_UNLOCK = Build.VERSION.SDK_INT >= Build.VERSION_CODES.S

/** Each gate has a notification of its own, so none changes under a finger. */
fun Context.post(alert: Alert) {
    val channel = NotificationChannelCompat.Builder("gates", NotificationManagerCompat.IMPORTANCE_HIGH)
    notifications.createNotificationChannel(channel.setName("Gates").build())
    val opening = Intent("Open", Uri.fromParts("session", alert.sessionId, null), this, MainActivity::class.java)
    val open = PendingIntent.getActivity(this, 0, opening, PendingIntent.FLAG_IMMUTABLE)
    val builder = NotificationCompat.Builder(this, "gates")
        .setSmallIcon(android.R.drawable.ic_dialog_alert)
        .setContentTitle(alert.title)
        .setContentText(alert.text)
        .setStyle(NotificationCompat.BigTextStyle().bigText(alert.text))
        .setContentIntent(open)
        .setLocalOnly(true) // A watch would press its buttons with the phone locked.
    for (button in alert.buttons) {
        // Not in the extras: Android takes intents that differ only there for the same one.
        val intent = Intent(button, Uri.fromParts("gate", alert.fingerprint, null), this, AlertReceiver::class.java)
        val pending = if (button == "Open") open else PendingIntent.getBroadcast(this, 0, intent, PendingIntent.FLAG_IMMUTABLE)
        builder.addAction(NotificationCompat.Action.Builder(0, button, pending).setAuthenticationRequired(true).build())
    }
    if (notifications.areNotificationsEnabled()) notifications.notify(alert.fingerprint, 0, builder.build())
}

/** Android starts the process for a button, if it has to. */
class AlertReceiver : BroadcastReceiver() {
    override fun onReceive(context: Context, intent: Intent) {
        val fingerprint = intent.data?.schemeSpecificPart ?: return
        val grace = goAsync()
        MainScope().launch {
            when (val notice = answerAlert(context.noBackupFilesDir, fingerprint, intent.action.orEmpty())) {
                null -> context.notifications.cancel(fingerprint, 0)
                else -> context.post(Alert(fingerprint, sessionId = "", "About your answer", notice, emptyList()))
            }
            grace.finish()
        }
    }
}
