//! The daemon under test: where it is, and what it turns out to support.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use serde_json::Value;

use super::Options;
use super::http::Request;
use super::stage::{Stage, answer_to_offer};
use crate::case::{Check, Stop, Trace, ensure, fail, skip};
use crate::json::Loose;
use crate::profile::{self, Profile, Tuple};
use crate::report::{Mode, Release};
use crate::secrets::Secrets;
use crate::socket::PATIENCE;

const DEFAULT_PORT: u16 = 9120;
const NO_TLS: &str = "the runner speaks ws:// and http:// only; run it on the daemon's machine, or \
    start Deckwire's daemon with --allow-lan --clear-text";
/// How long a daemon that is keeping up may leave an offer unanswered before it counts as legacy.
const WELCOME_WAIT: Duration = Duration::from_secs(5);

/// What a chat or an env file puts around an address.
const WRAPPING: &str = "\"'`<>()“”‘’.,;\u{200b}\u{feff}";

/// The usual 32 hexadecimal digits, without any label or punctuation that was pasted with them.
/// The SDK has its own rule, which this runner must not import.
fn unwrapped_token(pasted: &str) -> &str {
    let mut words = pasted.split(|c: char| !c.is_ascii() || " \t\r\n=".contains(c));
    let usual = |word| {
        Some(str::trim_matches(word, |c: char| WRAPPING.contains(c)))
            .filter(|word| word.len() == 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    words.find_map(usual).unwrap_or(pasted.trim())
}

pub(super) struct Target {
    /// `host:port`.
    pub(super) address: String,
    pub(super) token: Option<String>,
    pub(super) secrets: Secrets,
    pub(super) http: reqwest::Client,
    pub(super) survey: OnceCell<Survey>,
    driver: Option<PathBuf>,
}

/// What first contact showed.
pub(super) struct Survey {
    pub(super) mode: Mode,
    pub(super) health: Value,
    /// The welcome for each profile that was accepted, to an offer of all its capabilities.
    welcomes: Vec<(Profile, Value)>,
    pub(super) has_feed: bool,
    /// The tuples that the daemon takes as a reader's identity. The runner uses the first.
    pub(super) tuples: Vec<Tuple>,
}

impl Target {
    pub(super) fn new(options: &Options) -> Result<Self, String> {
        let typed = options.url.trim_matches(|c: char| c.is_whitespace() || WRAPPING.contains(c));
        let (scheme, rest) = typed.split_once("://").unwrap_or(("ws", typed));
        if !["ws", "http"].contains(&&*scheme.to_ascii_lowercase()) {
            return Err(format!("{NO_TLS}, and give its own address"));
        }
        // Under a scheme with no default port, an explicit :80 is kept.
        let url = Url::parse(&format!("surface://{rest}"))
            .ok()
            .filter(|url| url.host_str().is_some_and(|host| !host.is_empty()));
        let url = url.ok_or(
            "that is no daemon address; write it as ws://HOST:PORT, with an IPv6 host in brackets",
        )?;
        let in_url = url
            .query_pairs()
            .find(|(name, _)| name == "token")
            .map(|(_, token)| token.into_owned());
        let token = in_url
            .or(options.token.clone())
            .map(|token| unwrapped_token(&token).to_owned())
            .filter(|token| !token.is_empty());
        let secrets = Secrets::default();
        secrets.add(token.as_deref().unwrap_or_default());
        // A redirect would carry the token to an address that the user did not name.
        let http =
            reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            address: format!(
                "{}:{}",
                url.host_str().unwrap_or_default(),
                url.port().unwrap_or(DEFAULT_PORT)
            ),
            token,
            secrets,
            http: http
                .timeout(PATIENCE)
                .pool_max_idle_per_host(0)
                .build()
                .map_err(|error| error.to_string())?,
            survey: OnceCell::new(),
            driver: options.driver.clone(),
        })
    }

    pub(super) fn url(&self, scheme: &str, path: &str, token: Option<&str>) -> Check<Url> {
        let Ok(mut url) = Url::parse(&format!("{scheme}://{}{path}", self.address)) else {
            fail!("{} is not a valid address", self.address);
        };
        if let Some(token) = token {
            url.query_pairs_mut().append_pair("token", token);
        }
        Ok(url)
    }

    pub(super) fn known(&self) -> &Survey {
        self.survey.get().expect("cases run after the survey")
    }

    pub(super) fn driver(&self) -> Check<&Path> {
        self.driver.as_deref().ok_or_else(|| Stop::Skipped("needs --driver".into()))
    }

    /// Skips a case that this daemon does not claim to support.
    pub(super) fn admit(&self, profile: Profile, needs: &[&str]) -> Check {
        let survey = self.known();
        if profile == Profile::Reader {
            if !survey.has_feed {
                skip!("the daemon has no /feed");
            }
        } else if survey.mode == Mode::Legacy && !needs.is_empty() {
            skip!("the daemon is legacy: it does not negotiate");
        } else if survey.mode == Mode::Negotiated && survey.welcome(profile).is_none() {
            skip!("the daemon does not accept {}", profile.id());
        } else if let Some(missing) = needs.iter().find(|need| !survey.grants(profile, need)) {
            skip!("the daemon does not grant {missing}");
        }
        Ok(())
    }
}

impl Survey {
    pub(super) fn welcome(&self, profile: Profile) -> Option<&Value> {
        self.welcomes.iter().find(|(accepted, _)| *accepted == profile).map(|(_, welcome)| welcome)
    }

    pub(super) fn grants(&self, profile: Profile, capability: &str) -> bool {
        self.welcome(profile)
            .is_some_and(|welcome| welcome["capabilities"].words().contains(&capability))
    }

    pub(super) fn release(&self, name: Option<&str>, trace: &Trace) -> Release {
        let told = match self.health["implementation"].as_str() {
            Some(implementation) => implementation,
            None if self.health["isSwift"] == true => "AgentDeck (Swift)",
            None => "unnamed",
        };
        let version =
            self.welcomes.iter().find_map(|(_, welcome)| welcome["serverVersion"].as_str());
        Release {
            name: trace.showable(name.unwrap_or(told)),
            version: version
                .or(self.health["version"].as_str())
                .map(|version| trace.showable(version)),
        }
    }
}

pub(super) async fn survey(stage: &mut Stage, mut candidates: Vec<Tuple>) -> Check<Survey> {
    let health = stage.http(Request::get("/health")).await?.json;
    stage.target.secrets.add(health["pairingToken"].text());

    let feed = stage.http(Request::get("/feed")).await?;
    ensure!(
        feed.status != 401,
        "the daemon wants a token; give its pairing URL, which `deckwire pair` prints for \
         Deckwire's, or set DECKWIRE_TOKEN"
    );
    ensure!(feed.json["error"] != "clear_text", "the daemon refuses clear text, and {NO_TLS}");
    let has_feed = feed.status != 404;
    // The real daemons refuse all readers but the products that they know.
    candidates.extend(
        ["xteink_x4", "xteink_x3"]
            .map(|board| Tuple::new("io.pocketdaily.reader", board, "stable")),
    );
    let mut tuples = Vec::new();
    for tuple in candidates {
        if has_feed && !tuples.contains(&tuple) {
            match stage.http(Request::get("/feed").by(&tuple, &["feed.pull"])).await {
                Ok(reply) if reply.status != 200 => {}
                Err(Stop::Failed(why)) => fail!("{why}"),
                _ => tuples.push(tuple),
            }
        }
    }

    let mut sockets = Vec::new();
    for &profile in profile::ALL {
        let mut socket = stage.connect().await?;
        socket
            .send(super::stage::registration(profile, profile.capabilities(), tuples.first()))
            .await;
        sockets.push((profile, socket));
    }
    let answers = sockets.iter_mut().map(async |(profile, socket)| {
        socket.catch_up().await;
        Some((*profile, answer_to_offer(socket, WELCOME_WAIT).await?))
    });
    let welcomes: Vec<_> =
        futures_util::future::join_all(answers).await.into_iter().flatten().collect();

    let sockets = || sockets.iter().map(|(_, socket)| socket);
    ensure!(
        sockets().all(|socket| socket.close_code != Some(4001)),
        "the daemon refused the token; give its pairing URL"
    );
    let is_legacy = welcomes.is_empty();
    let has_baseline =
        sockets().any(|socket| !socket.is_closed && socket.first("sessions_list").is_some());
    ensure!(
        !is_legacy || has_baseline,
        "the daemon neither welcomed an offer nor sent the legacy baseline"
    );
    Ok(Survey {
        mode: if is_legacy { Mode::Legacy } else { Mode::Negotiated },
        health,
        welcomes,
        has_feed,
        tuples,
    })
}
