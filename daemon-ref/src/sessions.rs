//! The operator's own sessions.

use std::sync::Arc;

use deckwire_protocol::{AgentType, ControlMode, Session};

use crate::hub::Hub;
use crate::{Error, scenario, text};

/// A session to create.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewSession {
    /// Its first row. An empty id is replaced by a new one.
    pub row: Session,
}

impl NewSession {
    /// An idle, observed Claude Code session.
    pub fn new(project: &str) -> Self {
        let mut row = Session::default();
        row.project_name = project.to_owned();
        row.agent_type = Some(AgentType::ClaudeCode);
        row.control_mode = Some(ControlMode::Observed);
        Self { row }
    }

    /// The same session, with an id of your choice.
    pub fn with_id(mut self, id: &str) -> Self {
        id.clone_into(&mut self.row.id);
        self
    }
}

pub(crate) fn create(hub: &Arc<Hub>, NewSession { mut row }: NewSession) -> Result<String, Error> {
    if row.id.is_empty() {
        row.id = format!("{}-{}", slug(&row.project_name), text::random_hex(3));
    }
    let id = row.id.clone();
    scenario::simulate(hub, hub.world.add_session(row)?);
    Ok(id)
}

/// The part of a project's name that is safe to type in a shell or a URL.
pub(crate) fn slug(project: &str) -> String {
    let words = project.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug.truncate(24);
    if slug.is_empty() { "session".to_owned() } else { slug.to_lowercase() }
}
