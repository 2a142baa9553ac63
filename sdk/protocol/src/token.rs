//! The pairing token.

use std::fmt;

use crate::typed;

/// How many hexadecimal digits the token of every known daemon has.
const USUAL_DIGITS: usize = 32;

/// A pairing token. It has no `Display` or `Serialize`, and `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Token {
    /// Wraps a token, without the white space and quotes that files and pasted text put around it.
    ///
    /// One of the usual 32 hexadecimal digits is also found after `TOKEN=` or `Bearer`, before
    /// punctuation, across a line break, and among invisible or full-width characters.
    pub fn new(secret: &str) -> Self {
        let secret = unquoted(secret);
        let plain = typed::plain(secret);
        let rejoined = || usual_in(&plain.split_whitespace().collect::<String>());
        Self(usual_in(&plain).or_else(rejoined).unwrap_or_else(|| secret.to_owned()))
    }

    /// What is odd about a token that is nearly of the usual form. It quotes no part of it.
    #[doc(hidden)]
    pub fn doubt(&self) -> Option<String> {
        let (length, digits) = (self.0.chars().count(), self.0.matches(is_digit).count());
        if digits < USUAL_DIGITS * 3 / 4 || length > USUAL_DIGITS * 3 / 2 {
            return None;
        }
        let flaw = match self.0.chars().position(|c| !is_digit(c)) {
            Some(at) => format!("character {} is none of these", at + 1),
            None if length != USUAL_DIGITS => format!("this one has {length}"),
            None if self.0.contains(is_capital) => "this one has capitals".to_owned(),
            None => return None,
        };
        Some(format!("The token may be mistyped: one has 32 of 0-9 and a-f, but {flaw}."))
    }

    /// The secret itself, for the daemon that it belongs to or for a keychain.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(redacted)")
    }
}

fn is_digit(c: char) -> bool {
    c.is_ascii_hexdigit()
}

fn is_capital(c: char) -> bool {
    c.is_ascii_uppercase()
}

fn unquoted(mut text: &str) -> &str {
    loop {
        text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let within = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
        match ['"', '\''].into_iter().find_map(within) {
            Some(inner) => text = inner,
            None => return text,
        }
    }
}

/// A usual token in `text`, unless what is around it could be part of some other daemon's token.
fn usual_in(text: &str) -> Option<String> {
    #[cfg(target_family = "wasm")]
    let is_mark = |c: char| !crate::hosted::is_alphanumeric(c);
    #[cfg(not(target_family = "wasm"))]
    let is_mark = |c: char| !c.is_alphanumeric();
    let is_usual = |word: &&str| word.len() == USUAL_DIGITS && word.chars().all(is_digit);
    let word = text.split(is_mark).find(is_usual)?;
    let (before, after) = text.split_once(word)?;
    let (label, remark) = (before.trim_end_matches(is_mark), after.trim_start_matches(is_mark));
    let is_labelled = before[label.len()..].contains(['=', ':', ' '])
        && ["token", "bearer"].iter().any(|name| label.to_ascii_lowercase().ends_with(name));
    let is_ended = match &after[..after.len() - remark.len()] {
        marks if remark.is_empty() => !marks.starts_with('='),
        marks => marks.contains(|c: char| c.is_whitespace() || "&#|]".contains(c)),
    };
    // A phone's keyboard makes a capital of the first letter.
    let rest = &word[1..];
    let is_capitalised =
        !rest.contains(is_capital) && rest.contains(|c: char| c.is_ascii_lowercase());
    ((label.is_empty() || is_labelled) && is_ended)
        .then(|| if is_capitalised { word.to_ascii_lowercase() } else { word.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "a0123456789bcdef0123456789abcdef";

    #[test]
    fn a_usual_token_is_found_however_it_is_pasted() {
        let wrapped = [
            "\u{feff}@\r\n",
            "\"@\"",
            "'@';",
            "“@”.",
            "`@`",
            "<@>",
            "**@**",
            "(@),",
            "@。",
            "\u{2066}@\u{2069}\u{200b}",
            "Bearer @",
            "Authorization: bearer\u{a0}@",
            "export DECKWIRE_TOKEN=\"@\" # the studio",
            "\"pairingToken\": \"@\",",
            "ws://192.0.2.7:9120?token=@&client@ype=esp32",
        ];
        let (start, end) = TOKEN.split_at(20);
        let altered = [
            format!("{start}\r\n {end}"),
            format!("{start}\u{ad}{end}"),
            TOKEN.replacen('a', "A", 1),
            TOKEN.replace('0', "０").replace('f', "ｆ"),
        ];
        for pasted in wrapped.map(|form| form.replace('@', TOKEN)).into_iter().chain(altered) {
            assert_eq!(Token::new(&pasted).expose(), TOKEN, "{pasted}");
        }
    }

    #[test]
    fn another_daemons_token_keeps_its_bytes() {
        let forms = ["sk-T", "token_T", "me:T", "T.sig", "T==", "TT", "a&b c."];
        for token in forms.map(|form| form.replace('T', TOKEN)) {
            assert_eq!(Token::new(&format!(" '{token}'\n")).expose(), token);
        }
        assert_eq!(Token::new(&TOKEN.to_uppercase()).expose(), TOKEN.to_uppercase());
    }

    #[test]
    fn a_near_miss_is_described_and_not_quoted() {
        for (token, flaw) in [
            (TOKEN[1..].to_owned(), "this one has 31."),
            (TOKEN.replace('0', "O"), "character 2 is none of these."),
            (format!("{}…", &TOKEN[..28]), "character 29 is none of these."),
            (TOKEN.to_uppercase(), "this one has capitals."),
        ] {
            assert!(Token::new(&token).doubt().unwrap().ends_with(flaw), "{token}");
        }
        assert_eq!([TOKEN, "s3cret"].map(|token| Token::new(token).doubt()), [None, None]);
    }
}
