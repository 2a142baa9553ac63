//! Finding daemons on the network by mDNS.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use deckwire_protocol::local::MDNS_SERVICE;
use mdns_sd::{ResolvedService, ScopedIp, ServiceDaemon, ServiceEvent};

use crate::{Address, Error, ErrorCode};

const MAX_DAEMONS: usize = 256;
const MAX_ADDRESSES: usize = 16;

/// A daemon that advertises itself. Anyone on the network can advertise anything, so send a token
/// only to a daemon that the user has chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advertised {
    /// Its instance name. Clean it before printing it.
    pub name: String,
    /// Where it is, IPv4 first. None of these has a token, even if the record had one.
    pub addresses: Vec<Address>,
}

/// Listens for as long as `duration`, and gives the daemons that answered, by name.
pub async fn browse(duration: Duration) -> Result<Vec<Advertised>, Error> {
    let failed =
        |cause| Error::new(ErrorCode::Unreachable, format!("Cannot browse the network: {cause}."));
    let browser = Browser(ServiceDaemon::new().map_err(failed)?);
    let events = browser.0.browse(MDNS_SERVICE).map_err(failed)?;
    let mut found = BTreeMap::new();
    let listen = async {
        while let Ok(event) = events.recv_async().await {
            match event {
                ServiceEvent::ServiceResolved(service) if found.len() < MAX_DAEMONS => {
                    found.extend(
                        advertised(&service).map(|daemon| (service.fullname.clone(), daemon)),
                    );
                }
                ServiceEvent::ServiceRemoved(_, name) => drop(found.remove(&name)),
                _ => {}
            }
        }
    };
    let _ = tokio::time::timeout(duration, listen).await;
    Ok(found.into_values().collect())
}

/// Ends the library's thread, even when the caller stops waiting.
struct Browser(ServiceDaemon);

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.0.shutdown();
    }
}

fn advertised(service: &ResolvedService) -> Option<Advertised> {
    // Bridges for single sessions advertise the same service.
    if service.get_property_val_str("agent").is_some_and(|agent| agent != "daemon") {
        return None;
    }
    let mut ips: Vec<_> = service.get_addresses().iter().collect();
    ips.sort_by_key(|ip| ip.to_ip_addr());
    let address = |ip: &ScopedIp| match ip {
        ScopedIp::V6(v6) if v6.addr().is_unicast_link_local() => {
            format!("[{}%25{}]:{}", v6.addr(), v6.scope_id().index, service.port).parse().ok()
        }
        _ => SocketAddr::new(ip.to_ip_addr(), service.port).to_string().parse().ok(),
    };
    let addresses: Vec<_> = ips.into_iter().filter_map(address).take(MAX_ADDRESSES).collect();
    let name = mdns_sd::instance_name_unescaped(&service.fullname);
    (!addresses.is_empty()).then_some(Advertised { name, addresses })
}
