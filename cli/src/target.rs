//! The flags that say which daemon a command talks to. They may come before or after the command.

use std::path::PathBuf;

use clap::Args;
use deckwire::{Address, Identity, Options};

use crate::exit::{Done, Exit, Failure};

#[derive(Args)]
#[command(next_help_heading = "Daemon")]
pub(crate) struct Target {
    /// A pairing URL, another ws or http URL, HOST, HOST:PORT or AgentDeck's device file [default: the local daemon]
    #[arg(long, global = true, env = "DECKWIRE_URL", hide_env_values = true)]
    url: Option<String>,
    /// A device's token, in place of one in the URL
    #[arg(long, global = true, env = "DECKWIRE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// A saved pairing. `status`, `watch` and `answer` take several
    #[arg(long = "daemon", global = true, value_name = "NAME")]
    pub(crate) daemons: Vec<String>,
    /// The folder with daemon.json, auth-token and the pairings [default: $DECKWIRE_HOME, or ~/.deckwire]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) data_dir: Option<PathBuf>,
    /// Allow and deny gates on a daemon from before the Surface Protocol, which is otherwise read-only
    #[arg(long, global = true)]
    pub(crate) legacy_gates: bool,
    /// Print JSON, one value a line
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

impl Target {
    /// Refuses flags that name more daemons than the command can take.
    pub(crate) fn check(&self, takes_several: bool) -> Done {
        let message = match self.daemons.len() {
            1.. if self.url().is_some() => "Give --url or --daemon, not both.",
            2.. if !takes_several => {
                "Only status, watch and answer take several --daemon. Give one."
            }
            2.. if self.token().is_some() => "A token belongs to one daemon. Leave --token out.",
            _ => return Ok(()),
        };
        Err(Failure::new(Exit::Usage, message))
    }

    pub(crate) fn url(&self) -> Option<&str> {
        self.given(self.url.as_deref(), "DECKWIRE_URL")
    }

    pub(crate) fn token(&self) -> Option<&str> {
        self.given(self.token.as_deref(), "DECKWIRE_TOKEN")
    }

    /// Beside a saved pairing, the variables are another daemon's.
    fn given<'a>(&self, value: Option<&'a str>, variable: &str) -> Option<&'a str> {
        let is_ambient = |value: &str| std::env::var(variable).is_ok_and(|set| set == value);
        value.filter(|it| !it.trim().is_empty() && (self.daemons.is_empty() || !is_ambient(it)))
    }

    /// Whether the flags name a daemon, so that the local one is not looked for.
    pub(crate) fn is_named(&self) -> bool {
        self.url().is_some() || !self.daemons.is_empty()
    }

    /// The options of a live client.
    pub(crate) fn options(&self) -> Options {
        let identity =
            Identity::new("dev.deckwire.cli", env!("CARGO_PKG_VERSION")).label("deckwire");
        let options = Options::new().identity(identity).urls(self.url());
        let options =
            options.token(self.token().unwrap_or_default()).legacy_gates(self.legacy_gates);
        let options = match &self.daemons[..] {
            [name] => options.daemon(name),
            names => options.daemons(names),
        };
        match &self.data_dir {
            Some(folder) => options.data_dir(folder),
            None => options,
        }
    }

    /// The daemon's HTTP address, with a token that may go there: the owner's, if none was given.
    pub(crate) async fn address(&self) -> Done<Address> {
        let address =
            deckwire::as_owner(self.given_address().await?, self.data_dir.as_deref()).await;
        Ok(deckwire::vouched(&address).await?)
    }

    /// The address as the flags name it. Its token must not be sent there yet.
    pub(crate) async fn given_address(&self) -> Done<Address> {
        if let Some(name) = self.daemons.first() {
            let token = self.token().unwrap_or_default();
            return Ok(deckwire::find_saved(name, token, self.data_dir.as_deref()).await?);
        }
        let address: Address = match self.url() {
            Some(url) => deckwire::read_address(url)?,
            None => deckwire::find_local(self.data_dir.as_deref()).await?.http_address,
        };
        Ok(match self.token() {
            Some(token) => address.with_token(Some(token)),
            None => address,
        })
    }

    /// Deckwire's own data folder.
    pub(crate) fn own_data_dir(&self) -> Done<PathBuf> {
        self.data_dir.clone().or_else(deckwire::default_data_dir).ok_or_else(|| {
            let message = "There is no home folder. Give --data-dir, or set DECKWIRE_HOME.";
            Failure::new(Exit::Usage, message)
        })
    }
}

/// Reads a flag's value as a number of seconds, which may have a fraction.
pub(crate) fn seconds(text: &str) -> Result<std::time::Duration, String> {
    let seconds = crate::number::decimal(text)
        .ok()
        .and_then(|number| std::time::Duration::try_from_secs_f64(number).ok());
    seconds.ok_or_else(|| "give a number of seconds, such as 30 or 0.5".to_owned())
}
