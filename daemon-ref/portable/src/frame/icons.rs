//! Weather icons, drawn on a square of 100 units.

use super::canvas::{Canvas, GREY};

const CLOUD: &str = "M27 66a17 17 0 0 1-1-34 25 25 0 0 1 47-3 18.5 18.5 0 0 1 1 37z";
const RAYS: &str = "M50 8v11M50 81v11M8 50h11M81 50h11M20 20l8 8M72 72l8 8M80 20l-8 8M28 72l-8 8";
const UPPER_RAYS: &str = "M50 8v11M81 50h11M20 20l8 8M80 20l-8 8";
const DISC: &str = "<circle cx='50' cy='50' r='20'/>";
const MOON: &str = "M44 16a34 34 0 1 0 40 42A29 29 0 0 1 44 16z";
const DROPS: &str = "M33 77l-5 15M52 77l-5 15M71 77l-5 15";
const FLAKES: &str = "M30 80h.1M50 80h.1M70 80h.1M40 93h.1M60 93h.1";
const BOLT: &str = "M55 52L38 78h12l-5 20 21-29H53l8-17z";
const MIST: &str = "M14 78h72M24 91h52";

/// Draws the icon of a WMO weather code with its top left corner at `(x, y)`.
pub(super) fn draw(
    canvas: &mut Canvas<'_>,
    code: u32,
    is_night: bool,
    (x, y): (f32, f32),
    size: f32,
) {
    let light = |rays: &str| match is_night {
        true => format!("<path d='{MOON}'/>"),
        false => format!("{DISC}<path d='{rays}'/>"),
    };
    let cloud = |fill: &str| format!("<path d='{CLOUD}' fill='{fill}'/>");
    let shapes = match code {
        0 | 1 => light(RAYS),
        2 => format!(
            "<g transform='translate(30 0) scale(.72)' stroke-width='7'>{}</g>\
             <g transform='translate(-4 26) scale(.92)'>{}</g>",
            light(UPPER_RAYS),
            cloud("#fff")
        ),
        3 => format!("<g transform='translate(0 10)'>{}</g>", cloud("#fff")),
        45..=48 => format!("{}<path d='{MIST}'/>", cloud("#fff")),
        71..=77 | 85 | 86 => format!("{}<path d='{FLAKES}' stroke-width='10'/>", cloud("#fff")),
        95.. => format!("{}<path d='{BOLT}' fill='#000' stroke-width='2'/>", cloud(GREY)),
        _ => format!("{}<path d='{DROPS}'/>", cloud(GREY)),
    };
    canvas.shapes(&format!(
        "<g transform='translate({x} {y}) scale({})' fill='none' stroke='#000' stroke-width='5.5' \
         stroke-linecap='round' stroke-linejoin='round'>{shapes}</g>",
        size / 100.0
    ));
}
