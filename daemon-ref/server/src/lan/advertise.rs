//! The mDNS record, which says where the daemon is and never holds the token (spec §3).

use std::net::IpAddr;

use deckwire_protocol::local::{MDNS_SERVICE, REFERENCE_DAEMON};
use deckwire_world::text;
use mdns_sd::{IfKind, ServiceDaemon, ServiceInfo};

/// The record stays up until this is dropped.
pub struct Advertisement(ServiceDaemon);

impl Advertisement {
    /// A daemon that cannot advertise can still be paired with, so a failure is only logged.
    pub fn start(bind: IpAddr, port: u16) -> Option<Self> {
        Self::register(bind, port)
            .inspect_err(|cause| tracing::warn!("cannot advertise by mDNS: {cause}"))
            .ok()
    }

    fn register(bind: IpAddr, port: u16) -> mdns_sd::Result<Self> {
        let advertisement = Self(ServiceDaemon::new()?);
        let responder = &advertisement.0;
        responder.disable_interface(IfKind::All)?;
        responder.enable_interface(match bind {
            bind if !bind.is_unspecified() => IfKind::Addr(bind),
            IpAddr::V4(_) => IfKind::IPv4,
            IpAddr::V6(_) => IfKind::All,
        })?;
        responder.disable_interface(vec![IfKind::LoopbackV4, IfKind::LoopbackV6])?;

        // A name of its own, since the system's responder already answers for the host's.
        let host = format!("{REFERENCE_DAEMON}-{}", text::random_hex(3));
        let port_text = port.to_string();
        let facts =
            [("project", "Deckwire"), ("agent", "daemon"), ("v", "3"), ("port", &port_text)];
        let (instance, host) = (format!("{host}-{port}"), format!("{host}.local."));
        responder.register(
            ServiceInfo::new(MDNS_SERVICE, &instance, &host, (), port, &facts[..])?
                .enable_addr_auto(),
        )?;
        Ok(advertisement)
    }
}

impl Drop for Advertisement {
    fn drop(&mut self) {
        // The responder's thread says goodbye to the network, if the process gives it a moment.
        if let Ok(stopped) = self.0.shutdown() {
            let _ = stopped.recv_timeout(std::time::Duration::from_millis(500));
        }
    }
}
