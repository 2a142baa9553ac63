import CompanionModel
import Observation
import UIKit
import UserNotifications

/// The session whose notification was opened, until the app has turned to it.
@MainActor @Observable
final class Opened {
    var sessionId: String?
}

/// iOS starts the process for a button, if it has to, and makes this delegate first.
final class Notifications: NSObject, UIApplicationDelegate, UNUserNotificationCenterDelegate {
    static let opened = Opened()

    func application(
        _: UIApplication, didFinishLaunchingWithOptions _: [UIApplication.LaunchOptionsKey: Any]? = nil
    ) -> Bool {
        let center = UNUserNotificationCenter.current()
        center.delegate = self
        let kinds = [["Allow", "Deny"], ["Open", "Deny"]].map { buttons in
            let keys = buttons.map { name in
                let options: UNNotificationActionOptions = name == "Open" ? .foreground : .authenticationRequired
                return UNNotificationAction(identifier: name, title: name, options: options)
            }
            return UNNotificationCategory(identifier: buttons.joined(), actions: keys, intentIdentifiers: [])
        }
        center.setNotificationCategories(Set(kinds))
        Task { try? await UNUserNotificationCenter.current().requestAuthorization(options: .alert) }
        return true
    }

    /// Each gate has a notification of its own, so none changes under a finger.
    static func post(_ fingerprint: String, title: String, text: String, buttons: [String] = [], session: String = "") {
        let content = UNMutableNotificationContent()
        (content.title, content.body, content.categoryIdentifier) = (title, text, buttons.joined())
        content.threadIdentifier = session
        UNUserNotificationCenter.current().add(.init(identifier: fingerprint, content: content, trigger: nil))
    }

    nonisolated func userNotificationCenter(
        _: UNUserNotificationCenter, didReceive response: UNNotificationResponse,
        withCompletionHandler done: @escaping @Sendable () -> Void
    ) {
        let (fingerprint, button) = (response.notification.request.identifier, response.actionIdentifier)
        let session = response.notification.request.content.threadIdentifier
        Task { @MainActor in
            defer { done() }
            // A tap on the text opens the prompt, as Open does.
            guard ["Allow", "Deny"].contains(button) else {
                Self.opened.sessionId = session
                return
            }
            let notice = await GateAlert.answer(fingerprint, button: button, folder: folder, token: Keychain.token)
            if let notice { Self.post(fingerprint, title: "About your answer", text: notice) }
        }
    }
}
