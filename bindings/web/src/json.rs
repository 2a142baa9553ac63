//! What JavaScript is given, as JSON.

use deckwire_core::{Address, Error};

pub(crate) fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|_| unreachable!("records have only text keys"))
}

pub(crate) fn error_json(error: &Error) -> String {
    let texts =
        [error.code().as_str(), error.kind().as_str(), error.message()].map(|it| to_json(&it));
    let [code, kind, message] = texts;
    format!(r#"{{"code":{code},"kind":{kind},"message":{message}}}"#)
}

pub(crate) fn address_json(it: &Address) -> String {
    let [url, host] = [&it.to_string(), it.host()].map(|text| to_json(&text));
    let (port, secure, token) = (it.port(), it.is_secure(), to_json(&it.token()));
    format!(r#"{{"url":{url},"host":{host},"port":{port},"secure":{secure},"token":{token}}}"#)
}
