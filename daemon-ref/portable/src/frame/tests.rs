use deckwire_protocol::portable::Glance;
use jiff::civil::date;

use super::*;

fn glance(line: &str) -> Glance {
    let mut glance = Glance::default();
    glance.wrapup = Some(vec![line.to_owned()]);
    glance
}

fn content<'a>(glance: &'a Glance, clock: &'a str) -> Content<'a> {
    Content {
        glance,
        tally: "1 idle",
        date: date(2026, 3, 2),
        clock,
        in_fahrenheit: false,
        is_night: false,
        is_late: true,
    }
}

fn picture(fonts: &Fonts, line: &str) -> Frame {
    Panel::flat(400, 300).render_with(fonts, &content(&glance(line), "09:00"))
}

#[test]
fn the_clock_changes_the_pixels_but_not_the_signature() {
    let (panel, idle) = (Panel::flat(400, 300), glance("atlas: idle"));
    let (early, late) = (content(&idle, "09:00"), content(&idle, "17:45"));
    assert!(panel.render(&early) != panel.render(&late));
    assert_eq!(panel.signature(&early), panel.signature(&late));
    assert_ne!(panel.signature(&early), panel.signature(&content(&glance("atlas: busy"), "09:00")));
}

#[test]
fn the_x3_gets_the_upright_layout_turned() {
    let glance = glance("atlas: idle");
    let content = content(&glance, "09:00");
    let turned = Panel::asked(Some("xteink_x3"), &Params::default()).render(&content);
    let upright = Panel::flat(528, 792).render(&content);
    for (at, pixel) in upright.grey.iter().enumerate() {
        let (x, y) = (at % 528, at / 528);
        assert_eq!(turned.grey[(527 - x) * 792 + y], *pixel);
    }
}

#[test]
fn a_host_without_fonts_still_draws_latin_greek_and_cyrillic() {
    let fonts = Fonts::with_host_fonts(|_| {});
    for word in ["café", "δοκιμή", "проект"] {
        let unknown = "?".repeat(word.chars().count());
        assert!(picture(&fonts, word) != picture(&fonts, &unknown), "{word}");
    }
    assert!(picture(&fonts, "한글") == picture(&fonts, "??"));
    assert!(picture(&fonts, "??") != picture(&fonts, " "));
}

#[test]
fn text_cannot_become_markup() {
    let fonts = Fonts::with_host_fonts(|_| {});
    let ink = |line| picture(&fonts, line).grey.iter().filter(|&&pixel| pixel == 0).count();
    let plain = ink("words");
    for hostile in ["</text><rect width='999' height='999'/>", "&nope; ]]> \0\u{1b}\u{ffff}"] {
        assert!(ink(hostile).abs_diff(plain) < 4000, "{hostile}");
    }
}

#[test]
#[ignore = "needs a font with Korean and Japanese"]
fn cjk_text_is_drawn_with_the_hosts_font() {
    let lines = ["배포", "검토", "かな", "検索", "設定", "??"];
    // The emoji and the ligature make the line need more than two faces.
    let frames = lines.map(|line| picture(&FONTS, &format!("fix {line} 🚀")));
    for (at, frame) in frames.iter().enumerate() {
        assert!(!frames[..at].contains(frame), "{} looks like another line", lines[at]);
    }
}

#[test]
fn a_host_without_fonts_still_marks_a_line_break() {
    let fonts = Fonts::with_host_fonts(|_| {});
    assert!(picture(&fonts, "ls #↵rm -rf ~") == picture(&fonts, "ls #‹LF›rm -rf ~"));
    assert_eq!(fonts.runs("‹U+202E›×", false)[0].text, "‹U+202E›×");
}

#[test]
fn right_to_left_text_runs_from_the_right() {
    // With no font for Hebrew each letter is a `?`, so a word is known by its length.
    let runs = Fonts::with_host_fonts(|_| {}).runs("waiting · אב make גדה!", false);
    let drawn: Vec<_> = runs.iter().map(|run| run.text.replace('\u{200f}', "|")).collect();
    assert_eq!(drawn, ["waiting", " · ", "| ???!|", "make", "|?? |"]);
}

#[test]
fn temperatures_are_drawn_in_the_chosen_unit_and_name_it() {
    let mut glance = Glance::default();
    glance.weather = serde_json::from_str(r#"{"tempC":14,"todayMinC":-18,"todayMaxC":20}"#).ok();
    for (in_fahrenheit, texts) in
        [(false, [">14°<", ">C<", ">-18° to 20°<"]), (true, [">57°<", ">F<", ">0° to 68°<"])]
    {
        let content = Content { in_fahrenheit, ..content(&glance, "09:00") };
        let svg = Panel::flat(800, 480).svg(&Fonts::with_host_fonts(|_| {}), &content);
        assert!(texts.iter().all(|text| svg.contains(text)), "{svg}");
    }
}

#[test]
fn no_sun_is_drawn_at_night_but_for_the_days_to_come() {
    let mut glance = Glance::default();
    let days = r#"[{"date":"2026-03-02","code":2},{"date":"2026-03-03","code":0}]"#;
    glance.weather = serde_json::from_str(&format!(r#"{{"code":0,"days":{days}}}"#)).ok();
    for (is_night, suns) in [(false, 3), (true, 1)] {
        let content = Content { is_night, ..content(&glance, "21:00") };
        let svg = Panel::flat(800, 480).svg(&Fonts::with_host_fonts(|_| {}), &content);
        assert_eq!(svg.matches("<circle").count(), suns);
    }
}
