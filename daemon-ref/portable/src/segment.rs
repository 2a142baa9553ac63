//! The part of a download that `from` and `limit` ask for (spec §3, §6).

use std::ops::Range;

use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_RANGE, CONTENT_TYPE};
use axum::response::{AppendHeaders, IntoResponse, Response};
use deckwire_protocol::portable::{DEFAULT_SEGMENT_BYTES, MAX_SEGMENT_BYTES, MIN_SEGMENT_BYTES};

use super::identity::Params;

pub(super) struct Segment {
    pub(super) range: Range<usize>,
    total: usize,
}

impl Segment {
    pub(super) fn asked(params: &Params, total: usize) -> Self {
        let number = |key| params.number(key).and_then(|it| usize::try_from(it).ok());
        let from = number("from").unwrap_or(0).min(total);
        let limit = number("limit")
            .map_or(DEFAULT_SEGMENT_BYTES, |it| it.clamp(MIN_SEGMENT_BYTES, MAX_SEGMENT_BYTES));
        Self { range: from..total.min(from + limit), total }
    }

    /// Readers in the field treat 206 as a failure, so it is sent only where `partial_ok`.
    pub(super) fn reply(&self, bytes: Vec<u8>, content_type: &str, partial_ok: bool) -> Response {
        let Self { range, total } = self;
        let content_range = (range.start > 0).then(|| {
            let span = if range.is_empty() {
                "*".to_owned()
            } else {
                format!("{}-{}", range.start, range.end - 1)
            };
            (CONTENT_RANGE, format!("bytes {span}/{total}"))
        });
        let partial = partial_ok && range.start > 0;
        let status = if partial { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
        let headers = [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "no-store")];
        (status, headers, AppendHeaders(content_range), bytes).into_response()
    }
}
