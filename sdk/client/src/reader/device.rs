//! What a reader takes from the system: clocks, random text, processes and blocking threads.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use deckwire_core::reader::Reading;

use crate::{Error, ErrorCode};

static BOOT: LazyLock<Option<String>> = LazyLock::new(|| {
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
});

/// Linux's uptime runs during sleep and is the same for all processes. Elsewhere the steady clock
/// is this process's own.
pub(super) fn reading() -> Reading {
    static PROCESS: LazyLock<(String, Instant)> = LazyLock::new(|| (fresh(), Instant::now()));
    let uptime = || {
        let boot = BOOT.clone()?;
        let text = fs::read_to_string("/proc/uptime").ok()?;
        Some((boot, (text.split(' ').next()?.parse::<f64>().ok()? * 1000.0) as i64))
    };
    let (steady_id, steady_ms) =
        uptime().unwrap_or_else(|| (PROCESS.0.clone(), PROCESS.1.elapsed().as_millis() as i64));
    let wall = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Reading { wall_ms: wall.as_millis().try_into().unwrap_or(i64::MAX), steady_ms, steady_id }
}

/// 96 random bits. Shorter than a token, so that no log filter takes it for one.
pub(super) fn fresh() -> String {
    let mut bytes = [0; 12];
    getrandom::fill(&mut bytes).expect("the system has a source of random numbers");
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Names this process for others of the same boot and process namespace.
pub(super) fn this_process() -> Option<String> {
    Some(format!("{} {}", process_scope()?, fs::read_link("/proc/self").ok()?.display()))
}

/// Whether a process that [`this_process`] named has surely ended.
pub(super) fn has_ended(process: &str) -> bool {
    process.rsplit_once(' ').is_some_and(|(scope, pid)| {
        process_scope().is_some_and(|ours| ours == scope)
            && Path::new("/proc").join(pid).try_exists().is_ok_and(|exists| !exists)
    })
}

fn process_scope() -> Option<String> {
    Some(format!("{} {}", BOOT.as_ref()?, fs::read_link("/proc/self/ns/pid").ok()?.display()))
}

/// Runs disk work off the runtime's own threads.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let runtime = tokio::runtime::Handle::try_current().map_err(|_| {
        let message = "A reader needs a tokio runtime. Call it from within one.";
        Error::new(ErrorCode::InvalidArgument, message)
    })?;
    runtime.spawn_blocking(work).await.unwrap_or_else(|failure| match failure.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(Error::new(ErrorCode::Closed, "The runtime is shutting down.")),
    })
}

/// Makes a new name in `folder` outlast a power cut, where the system allows.
pub(super) fn flush_folder(folder: &Path) {
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}
