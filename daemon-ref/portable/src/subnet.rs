//! Which of a dual-homed host's addresses a reader should use (spec §3).
//!
//! A host with Ethernet and Wi-Fi on one subnet often answers over the other interface than the
//! one that was asked, and small readers lose those replies.

use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;

use if_addrs::IfAddr;

struct HostAddress {
    ip: Ipv4Addr,
    netmask: Ipv4Addr,
    is_wifi: bool,
}

/// The address to redirect to, if `peer` reached `local` and should have reached another.
pub(super) fn better_address(peer: IpAddr, local: IpAddr, wifi: Option<&str>) -> Option<Ipv4Addr> {
    match (peer.to_canonical(), local.to_canonical()) {
        (IpAddr::V4(peer), IpAddr::V4(local)) if !peer.is_loopback() => {
            choose(peer, local, &host_addresses(wifi))
        }
        _ => None,
    }
}

fn host_addresses(wifi: Option<&str>) -> Vec<HostAddress> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let address = |interface: if_addrs::Interface| match &interface.addr {
        IfAddr::V4(v4) if interface.is_oper_up() => Some(HostAddress {
            ip: v4.ip,
            netmask: v4.netmask,
            is_wifi: wifi
                .map_or_else(|| looks_like_wifi(&interface.name), |it| it == interface.name),
        }),
        _ => None,
    };
    interfaces.into_iter().filter_map(address).collect()
}

fn looks_like_wifi(name: &str) -> bool {
    name.starts_with("wl")
        || name.starts_with("Wi-Fi")
        || Path::new("/sys/class/net").join(name).join("wireless").exists()
}

fn choose(peer: Ipv4Addr, local: Ipv4Addr, host: &[HostAddress]) -> Option<Ipv4Addr> {
    let near: Vec<&HostAddress> =
        host.iter().filter(|it| it.ip & it.netmask == peer & it.netmask).collect();
    let is_own_program = host.iter().any(|it| it.ip == peer);
    if near.len() < 2 || is_own_program || near.iter().any(|it| it.is_wifi && it.ip == local) {
        return None;
    }
    near.iter().find(|it| it.is_wifi).map(|it| it.ip)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_peer_that_missed_the_wifi_address_of_its_subnet_is_redirected() {
        let ip = |third, last| Ipv4Addr::new(192, 168, third, last);
        let address =
            |ip, is_wifi| HostAddress { ip, netmask: Ipv4Addr::new(255, 255, 255, 0), is_wifi };
        let host = [
            address(ip(1, 2), false),
            address(ip(1, 3), true),
            address(ip(1, 4), true),
            address(ip(2, 2), false),
            address(ip(2, 3), false),
            address(ip(3, 2), true),
        ];
        assert_eq!(choose(ip(1, 50), ip(1, 2), &host), Some(ip(1, 3)));
        for (why, peer, local) in [
            ("already on Wi-Fi", ip(1, 50), ip(1, 3)),
            ("on a second Wi-Fi address", ip(1, 50), ip(1, 4)),
            ("the host itself", ip(1, 2), ip(1, 2)),
            ("no Wi-Fi there", ip(2, 50), ip(2, 2)),
            ("one address there", ip(3, 50), ip(1, 2)),
            ("routed from afar", ip(9, 50), ip(1, 2)),
        ] {
            assert_eq!(choose(peer, local, &host), None, "{why}");
        }
    }
}
