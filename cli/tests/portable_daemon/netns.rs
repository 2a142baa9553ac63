//! The subnet-aware redirect, between a dual-homed host and a reader in namespaces of their own.

use std::process::Command;

use crate::kit::{DECKWIRE, Home, Process, Served};

const WIRED: &str = "10.77.0.1";
const WIRELESS: &str = "10.77.0.2";
const IDENTITY: [&str; 8] = [
    "Surface-Protocol: 1",
    "Surface-Profile: portable-reader/v1",
    "Client-Id: org.example.test",
    "Client-Version: 1",
    "Product-Id: io.pocketdaily.reader",
    "Capabilities: feed.pull,outbox.push,glance.read,ota.feed,font.pack.read",
    "Board: xteink_x4",
    "Update-Channel: stable",
];

/// A network namespace, which lasts as long as the process that holds it.
struct Namespace {
    pid: String,
    _holder: Process,
}

impl Namespace {
    fn new() -> Self {
        let hold = "ip link set lo up && echo ready && exec sleep 600";
        let mut holder = Process::start(Command::new("unshare").args(["--net", "sh", "-c", hold]));
        assert_eq!(holder.first_line(), "ready\n", "making a network namespace needs root");
        Self { pid: holder.child().id().to_string(), _holder: holder }
    }

    fn command(&self, program: &str) -> Command {
        self.enter(Command::new("nsenter"), program)
    }

    fn deckwire(&self, home: &Home) -> Command {
        self.enter(home.program("nsenter"), DECKWIRE)
    }

    fn enter(&self, mut nsenter: Command, program: &str) -> Command {
        nsenter.args(["--net", "--target", &self.pid, program]);
        nsenter
    }

    fn ip(&self, arguments: &str) {
        assert!(
            self.command("ip").args(arguments.split(' ')).status().unwrap().success(),
            "{arguments}"
        );
    }
}

/// A host with two interfaces on the reader's subnet, and a daemon on it.
struct Lan {
    daemon: Served,
    reader: Namespace,
    host: Namespace,
    folder: Home,
}

impl Lan {
    fn new(second_interface: &str, flags: &str) -> Self {
        let (host, reader, folder) = (Namespace::new(), Namespace::new(), Home::new());
        reader.ip("link add name lan type bridge");
        reader.ip("address add 10.77.0.50/24 dev lan");
        reader.ip("link set dev lan up");
        for (name, address) in [("eth0", WIRED), (second_interface, WIRELESS)] {
            host.ip(&format!(
                "link add name {name} type veth peer name to-{name} netns {}",
                reader.pid
            ));
            reader.ip(&format!("link set dev to-{name} master lan up"));
            host.ip(&format!("address add {address}/24 dev {name}"));
            host.ip(&format!("link set dev {name} up"));
        }
        // The kernel marks a link as running a moment after it is set up.
        let running = "for _ in $(seq 600); do [ $(ip -o link | grep -c 'state UP') = $0 ] && exit; sleep 0.1; done; exit 1";
        for (side, links) in [(&host, "2"), (&reader, "3")] {
            assert!(side.command("sh").args(["-c", running, links]).status().unwrap().success());
        }
        let daemon = folder.serve_by(host.deckwire(&folder), &format!("--allow-lan {flags}"));
        Self { daemon, reader, host, folder }
    }

    fn url(&self, address: &str, path: &str) -> String {
        format!("http://{address}:{}{path}?batt=80&token={}", self.daemon.port, self.daemon.token)
    }

    fn tls_url(&self, address: &str, path: &str) -> String {
        self.url(address, path).replacen("http", "https", 1)
    }

    /// The status and `Location` that the reader gets.
    fn curl(&self, url: &str, identified: bool, extra: &[&str]) -> String {
        let mut curl = self.reader.command("curl");
        curl.args([
            "-qsS",
            "--noproxy",
            "*",
            "-m",
            "60",
            "-o",
            "/dev/null",
            "-w",
            "%{http_code} %{redirect_url}",
        ]);
        for header in IDENTITY.iter().filter(|_| identified) {
            curl.args(["-H", &format!("AgentDeck-{header}")]);
        }
        String::from_utf8(curl.args(extra).arg(url).output().unwrap().stdout)
            .unwrap()
            .trim()
            .to_owned()
    }

    fn ask(&self, address: &str, path: &str, identified: bool) -> String {
        self.curl(&self.url(address, path), identified, &[])
    }
}

#[test]
#[ignore = "needs root"]
fn netns_a_reader_that_missed_the_wifi_address_is_sent_there_once() {
    let lan = Lan::new("wlan0", "--clear-text");
    for (path, identified, there) in [
        ("/feed", true, "200"),
        ("/glance-frame", true, "200"),
        ("/fonts/pack", true, "503"),
        ("/esp32/fw", true, "404"),
        ("/esp32/fw", false, "404"),
    ] {
        assert_eq!(lan.ask(WIRED, path, identified), format!("307 {}", lan.url(WIRELESS, path)));
        assert_eq!(lan.ask(WIRELESS, path, identified), there, "{path}");
    }
}

#[test]
#[ignore = "needs root"]
fn netns_a_push_a_headerless_pull_and_a_stranger_are_never_redirected() {
    let lan = Lan::new("wlan0", "--clear-text");
    let push = ["-d", r#"{"board":"xteink_x4","decisions":[]}"#];
    assert_eq!(lan.curl(&lan.url(WIRED, "/outbox"), true, &push), "200");
    assert_eq!(lan.ask(WIRED, "/feed", false), "200");
    assert_eq!(lan.curl(&format!("http://{WIRED}:{}/feed", lan.daemon.port), true, &[]), "401");
}

#[test]
#[ignore = "needs root"]
fn netns_the_redirect_needs_a_wifi_address_that_the_daemon_listens_on() {
    for (interface, flags, status) in [
        ("eth1", "--bind 0.0.0.0", "200"),
        ("eth1", "--bind 0.0.0.0 --wifi-interface eth1", "307"),
        ("wlan0", "--bind 10.77.0.1", "200"),
        ("wlan0", "--bind 0.0.0.0 --like swift", "200"),
        ("wlan0", "--bind 0.0.0.0 --like node", "307"),
    ] {
        let lan = Lan::new(interface, &format!("--clear-text {flags}"));
        assert_eq!(&lan.ask(WIRED, "/feed", true)[..3], status, "{flags}");
    }
}

#[test]
#[ignore = "needs root"]
fn netns_by_default_a_reader_needs_tls_and_is_not_redirected() {
    let lan = Lan::new("wlan0", "");
    assert_eq!(lan.ask(WIRED, "/feed", true), "403");
    assert_eq!(lan.curl(&lan.tls_url(WIRED, "/feed"), true, &["--insecure"]), "200");
}

#[test]
#[ignore = "needs root"]
fn netns_only_the_host_can_stage() {
    let lan = Lan::new("wlan0", "");
    let order = ["--insecure", "-d", r#"{"target":"trmnl_75","stage":true,"firmwareB64":"AAAA"}"#];
    assert_eq!(lan.curl(&lan.tls_url(WIRED, "/esp32/ota"), false, &order), "403");

    std::fs::write(lan.folder.file("image.bin"), "image").unwrap();
    let mut stage = lan.host.deckwire(&lan.folder);
    assert!(
        stage
            .args(["stage", "image.bin", "--board", "trmnl_75"])
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
#[ignore = "needs root"]
fn netns_the_sdks_reader_follows_the_redirect_keeps_the_route_and_falls_back() {
    let lan = Lan::new("wlan0", "--clear-text");
    let syncs = || {
        let mut sync = lan.reader.deckwire(&lan.folder);
        sync.args(["reader", "sync", "--url", &lan.url(WIRED, "")]);
        sync.args(["--product-id", "io.pocketdaily.reader", "--board", "xteink_x4"]);
        sync.output().unwrap().status.success()
    };
    assert!(syncs());
    lan.host.ip(&format!("address del {WIRED}/24 dev eth0"));
    assert!(syncs(), "only the remembered address answers");
    lan.host.ip(&format!("address add {WIRED}/24 dev eth0"));
    lan.host.ip(&format!("address del {WIRELESS}/24 dev wlan0"));
    assert!(syncs(), "only the given address answers");
}

#[test]
#[ignore = "needs root"]
fn netns_serve_and_doctor_warn_of_a_port_that_keeps_agentdeck_from_starting() {
    let host = Namespace::new();
    for (is_installed, port, warns) in
        [(true, "9139", true), (true, "9140", false), (false, "9120", false)]
    {
        let folder = Home::new();
        if is_installed {
            std::fs::create_dir(folder.file(".agentdeck")).unwrap();
        }
        let deckwire = || host.deckwire(&folder);
        let log = std::fs::File::create(folder.file("log")).unwrap();
        let mut daemon = Process::start(deckwire().args(["serve", "--port", port]).stderr(log));
        assert!(daemon.first_line().starts_with("listening"));
        let report = String::from_utf8(deckwire().arg("doctor").output().unwrap().stdout).unwrap();
        for said in [report, std::fs::read_to_string(folder.file("log")).unwrap()] {
            assert_eq!(said.contains("--port 9140"), warns, "{said}");
        }
    }
}
