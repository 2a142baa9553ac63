//! A daemon in a scratch folder, and a reader's side of its routes.

use std::path::{Path, PathBuf};

use deckwire_daemon::protocol::{Profile, Session};
use deckwire_daemon::{Config, Daemon, Inbox, Scenario};
use deckwire_protocol::portable::header;
use md5::{Digest, Md5};
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const POCKET: &str = "io.pocketdaily.reader";
pub(crate) const DASHBOARD: &str = "dev.agentdeck.dashboard-firmware";

const WEATHER: &str = r#"
[weather]
place = "대한민국 서울특별시 종로구"
periods = [{ hours = 3, temp = 9, sky = "partlycloudy" }, { hours = 4, temp = 6, sky = "rain", mm = 6 }]
"#;

pub(crate) fn with_weather(config: &mut Config) {
    config.scenario = Some(scenario(WEATHER));
}

pub(crate) fn scenario(text: &str) -> Scenario {
    Scenario::parse("test", text).unwrap()
}

/// The identity headers of a request. The default is none.
#[derive(Clone, Default)]
pub(crate) struct Who(HeaderMap);

impl Who {
    pub(crate) fn nobody() -> Self {
        Self::default()
    }

    /// A reader that offers every capability.
    pub(crate) fn new(product: &str, board: &str, channel: &str) -> Self {
        let all: Vec<_> =
            Profile::PortableReader.capabilities().iter().map(|it| it.as_str()).collect();
        let all = all.join(",");
        let values =
            ["1", "portable-reader/v1", "org.example.test", "1.0", product, &all, board, channel];
        header::ALL
            .into_iter()
            .zip(values)
            .fold(Self::nobody(), |who, (name, value)| who.with(name, value))
    }

    pub(crate) fn pocket() -> Self {
        Self::new(POCKET, "xteink_x4", "stable")
    }

    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.0.insert(name, value.parse().unwrap());
        self
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }

    pub(crate) fn offering(self, capabilities: &str) -> Self {
        self.with(header::CAPABILITIES, capabilities)
    }
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

impl Reply {
    pub(crate) async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, body: response.bytes().await.unwrap().to_vec() }
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub(crate) fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", String::from_utf8_lossy(&self.body));
        self.json()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// `STATUS CODE` of an error, which must also have a message.
    #[track_caller]
    pub(crate) fn error(&self) -> String {
        assert!(self.json()["message"].is_string(), "{}", self.json());
        format!("{} {}", self.status, self.json()["error"].as_str().unwrap())
    }
}

pub(crate) struct Rig {
    pub(crate) daemon: Daemon,
    pub(crate) config: Config,
    client: Client,
    scratch: TempDir,
}

impl Rig {
    pub(crate) async fn start() -> Self {
        Self::with(|_| {}).await
    }

    /// `edit` may put files in the data folder, which exists by then.
    pub(crate) async fn with(edit: impl FnOnce(&mut Config)) -> Self {
        let scratch = TempDir::new().unwrap();
        let mut config = Config::new(scratch.path());
        edit(&mut config);
        let client = Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
        Self { daemon: Daemon::start(config.clone()).await.unwrap(), config, client, scratch }
    }

    pub(crate) async fn restart(self) -> Self {
        self.daemon.shutdown().await;
        Self { daemon: Daemon::start(self.config.clone()).await.unwrap(), ..self }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// Adds an idle session whose agent is the test.
    pub(crate) fn session(&self, id: &str) -> Inbox {
        let mut row = Session::default();
        (row.id, row.project_name) = (id.to_owned(), id.to_owned());
        self.daemon.world().add_session(row).unwrap()
    }

    pub(crate) fn request(&self, method: Method, path: &str, who: &Who) -> RequestBuilder {
        let url = format!("http://127.0.0.1:{}{path}", self.daemon.port());
        let request = self.client.request(method, url).headers(who.0.clone());
        // A test that asks for the token sends it by itself.
        match self.config.require_token {
            None => request.bearer_auth(self.daemon.token().expose()),
            Some(_) => request,
        }
    }

    pub(crate) async fn get(&self, path: &str, who: &Who) -> Reply {
        Reply::of(self.request(Method::GET, path, who)).await
    }

    pub(crate) async fn post(&self, path: &str, who: &Who, body: impl ToString) -> Reply {
        Reply::of(self.request(Method::POST, path, who).body(body.to_string())).await
    }

    pub(crate) async fn feed(&self, who: &Who) -> Value {
        self.get("/feed", who).await.ok()
    }

    /// Pushes decisions without an identity, and gives their statuses.
    pub(crate) async fn push(&self, decisions: &[Value]) -> Vec<String> {
        let reply =
            self.post("/outbox", &Who::nobody(), json!({ "decisions": decisions })).await.ok();
        each(&reply["results"], "status")
    }

    /// What each Outbox effect said, in order.
    pub(crate) fn effects(&self) -> Vec<String> {
        let effects = deckwire_daemon::outbox_effects(self.folder()).unwrap();
        effects.into_iter().map(|effect| effect.detail).collect()
    }

    /// Which of the store's files have `text` among their bytes.
    pub(crate) fn files_with(&self, text: &str) -> Vec<String> {
        let has_it = |name: &&str| {
            let bytes = std::fs::read(self.folder().join(name)).unwrap_or_default();
            bytes.windows(text.len()).any(|window| window == text.as_bytes())
        };
        ["portable.db-wal", "portable.db"].into_iter().filter(has_it).map(Into::into).collect()
    }

    /// Writes `image` to a file, and stages it for the target `[product, board, channel]`.
    pub(crate) async fn stage(
        &self,
        image: &[u8],
        [product, board, channel]: [&str; 3],
    ) -> PathBuf {
        let file = self.folder().join(format!("{product}-{board}-{channel}.bin"));
        std::fs::write(&file, image).unwrap();
        let order = json!({
            "target": board, "stage": true, "firmwarePath": file,
            "productId": product, "board": board, "updateChannel": channel,
        });
        assert_eq!(self.post("/esp32/ota", &Who::nobody(), order).await.ok()["md5"], md5(image));
        file
    }
}

pub(crate) fn prompt(session: &str, text: &str, nonce: &str) -> Value {
    json!({ "cardId": format!("session:{session}"), "action": "send_prompt", "text": text, "requestId": nonce })
}

/// One text field of each item of an array.
pub(crate) fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

/// The names of an object's fields, sorted and separated by spaces.
pub(crate) fn keys(object: &Value) -> String {
    let mut keys: Vec<&str> = object.as_object().unwrap().keys().map(String::as_str).collect();
    keys.sort_unstable();
    keys.join(" ")
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn md5(bytes: &[u8]) -> String {
    hex(&Md5::digest(bytes))
}

pub(crate) fn noise(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub(crate) fn manifest(product: &str, profile: &str, targets: &[[&str; 2]]) -> Value {
    let target = |[board, channel]: &[&str; 2]| json!({ "board": board, "updateChannel": channel });
    json!({
        "schemaVersion": 1,
        "profiles": [{ "id": profile }],
        "products": [{
            "productId": product, "name": "Test", "defaultProfile": profile,
            "otaIdentities": targets.iter().map(target).collect::<Vec<_>>(),
        }],
    })
}

pub(crate) fn add_manifest(config: &mut Config, manifest: &Value) {
    let file = config.data_dir.join(format!("manifest-{}.json", config.portable.manifests.len()));
    std::fs::write(&file, manifest.to_string()).unwrap();
    config.portable.manifests.push(file);
}

/// Why a daemon with this configuration does not start.
pub(crate) async fn start_error(edit: impl FnOnce(&mut Config)) -> String {
    let scratch = TempDir::new().unwrap();
    let mut config = Config::new(scratch.path());
    edit(&mut config);
    Daemon::start(config).await.unwrap_err().to_string()
}
