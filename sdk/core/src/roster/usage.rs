//! Merging `usage_update`, and the gauges drawn from it.

use chrono::DateTime;
use deckwire_protocol::json::{FromWire, Overlay};
use deckwire_protocol::{RateLimits, Usage, open_enum};

pub(crate) const FIVE_HOURS_MIN: u32 = 5 * 60;
pub(crate) const SEVEN_DAYS_MIN: u32 = 7 * 24 * 60;
/// Daemons repeat a provider's last figures for ever. AgentDeck's own surfaces dim them after this.
const FIGURES_LAST_MS: i64 = 30 * 60 * 1000;

open_enum! {
    /// Whose quota a gauge shows.
    pub enum QuotaProvider {
        Claude = "claude",
        Codex = "codex",
        Zai = "zai",
    }
}

open_enum! {
    /// Which of a provider's quotas a gauge shows.
    pub enum GaugeWindow {
        FiveHour = "five_hour",
        SevenDay = "seven_day",
        /// A quota for only some models or features, which the label names.
        Scoped = "scoped",
        /// A window of another length, or of none that the provider gave.
        Other = "other",
    }
}

records! {
    /// One quota with a known figure.
    pub struct UsageGauge {
        /// Whose quota it is.
        pub provider: QuotaProvider,
        /// Which of them.
        pub window: GaugeWindow,
        /// A short name for the window, such as `5h`.
        pub label: String,
        /// How much is used, from 0 to 100.
        pub percent: f64,
        /// When it resets: ISO 8601, or the provider's own words.
        pub resets_at: Option<String>,
        /// Whether the figure is out of date, or the link is not live.
        pub stale: bool,
    }
}

/// Applies one update. What it leaves out is retained, but for the daemons' own exceptions.
pub(crate) fn merge(usage: &mut Usage, frame: &str, negotiated: bool) {
    let update = Usage::from_wire(frame).unwrap_or_default();
    let has_figures = update.five_hour_percent.is_some() || update.seven_day_percent.is_some();
    if update.claude_usage_snapshot == Some(true)
        || (update.usage_stale == Some(true) && !has_figures)
    {
        forget_claude_quota(usage);
    }
    // Pre-Surface daemons send `usageStale` only when it is true, so fresh figures must clear it.
    // Those that negotiate send both polarities, and for them absence says nothing (spec §9).
    if has_figures && !negotiated && usage.usage_stale == Some(true) {
        usage.usage_stale = Some(false);
    }
    usage.overlay(frame);
}

fn forget_claude_quota(usage: &mut Usage) {
    usage.five_hour_percent = None;
    usage.five_hour_resets_at = None;
    usage.seven_day_percent = None;
    usage.seven_day_resets_at = None;
    usage.scoped_limits = None;
    usage.extra_usage_enabled = None;
    usage.extra_usage_monthly_limit = None;
    usage.extra_usage_used_credits = None;
    usage.extra_usage_utilization = None;
}

pub(crate) fn gauges(usage: &Usage, live: bool, now_ms: i64) -> Vec<UsageGauge> {
    let stale = !live || usage.usage_stale == Some(true);
    let claude = |(window, label), percent: Option<f64>, resets_at: &Option<String>| {
        let (percent, resets_at) = (percent?.clamp(0.0, 100.0), resets_at.clone());
        Some(UsageGauge {
            provider: QuotaProvider::Claude,
            window,
            label,
            percent,
            resets_at,
            stale,
        })
    };
    let mut gauges = Vec::new();
    gauges.extend(claude(
        name(Some(FIVE_HOURS_MIN)),
        usage.five_hour_percent,
        &usage.five_hour_resets_at,
    ));
    gauges.extend(claude(
        name(Some(SEVEN_DAYS_MIN)),
        usage.seven_day_percent,
        &usage.seven_day_resets_at,
    ));
    for limit in usage.scoped_limits.iter().flatten() {
        gauges.extend(claude(
            (GaugeWindow::Scoped, limit.label.clone()),
            limit.percent,
            &limit.resets_at,
        ));
    }
    gauges.extend(rate_gauges(
        QuotaProvider::Codex,
        usage.codex_rate_limits.as_ref(),
        live,
        now_ms,
    ));
    gauges.extend(rate_gauges(QuotaProvider::Zai, usage.zai_rate_limits.as_ref(), live, now_ms));
    gauges
}

fn rate_gauges(
    provider: QuotaProvider,
    limits: Option<&RateLimits>,
    live: bool,
    now_ms: i64,
) -> impl Iterator<Item = UsageGauge> {
    let captured =
        limits.and_then(|it| DateTime::parse_from_rfc3339(it.captured_at.as_ref()?).ok());
    let is_old = captured.is_some_and(|at| at.timestamp_millis() + FIGURES_LAST_MS < now_ms);
    let rates =
        limits.into_iter().flat_map(|limits| [&limits.primary, &limits.secondary]).flatten();
    rates.filter_map(move |rate| {
        let (window, label) = name(rate.window_minutes);
        Some(UsageGauge {
            provider: provider.clone(),
            window,
            label,
            percent: rate.used_percent?.clamp(0.0, 100.0),
            resets_at: rate.resets_at.clone(),
            stale: !live || is_old || rate.stale == Some(true),
        })
    })
}

/// Names a window by its length: Codex puts the weekly one first when it has no other.
fn name(minutes: Option<u32>) -> (GaugeWindow, String) {
    let window = match minutes {
        Some(FIVE_HOURS_MIN) => GaugeWindow::FiveHour,
        Some(SEVEN_DAYS_MIN) => GaugeWindow::SevenDay,
        _ => GaugeWindow::Other,
    };
    let label = match minutes {
        None | Some(0) => "quota".to_owned(),
        Some(minutes) if minutes.is_multiple_of(24 * 60) => format!("{}d", minutes / (24 * 60)),
        Some(minutes) if minutes.is_multiple_of(60) => format!("{}h", minutes / 60),
        Some(minutes) => format!("{minutes}m"),
    };
    (window, label)
}
