//! Numbers as XPath reads, writes and rounds them.

/// Any integer of this many digits is exact in an `f64`.
const EXACT_DIGITS: usize = 15;

const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Reads a decimal with an optional minus, exponent and whitespace around it, correctly rounded.
#[inline]
pub(crate) fn parse(text: &str) -> Option<f64> {
    match text.as_bytes().first()? {
        b'0'..=b'9' | b'-' | b'.' => parse_unindented(text),
        b' ' | b'\t' | b'\n' | b'\r' => parse_unindented(text.trim_start_matches(is_space)),
        _ => None,
    }
}

/// Reads a number as XPath 1.0 does, which has no exponents.
pub(crate) fn parse_strict(text: &str) -> Option<f64> {
    parse(text).filter(|_| !text.contains(['e', 'E']))
}

/// Whether `byte` can be part of a number, the whitespace around it aside.
#[inline]
pub(crate) fn is_numeric(byte: u8) -> bool {
    b"0123456789.+-eE".contains(&byte)
}

/// Whether `c` is whitespace to XML and XPath.
#[inline]
pub(crate) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

fn parse_unindented(text: &str) -> Option<f64> {
    let bytes = text.as_bytes();
    let negative = *bytes.first()? == b'-';
    let mut mantissa = 0;
    let mut rest = &bytes[usize::from(negative)..];
    let whole = take_digits(&mut rest, &mut mantissa);
    let mut fraction = 0;
    if let [b'.', decimals @ ..] = rest {
        rest = decimals;
        fraction = take_digits(&mut rest, &mut mantissa);
    }
    match (whole + fraction, rest) {
        (0, _) => None,
        (1..=EXACT_DIGITS, []) => {
            // Both operands are exact, so the division's one rounding is the correct one.
            let magnitude = mantissa as f64 / POWERS_OF_TEN[fraction];
            Some(if negative { -magnitude } else { magnitude })
        }
        (_, [] | [b'e' | b'E' | b' ' | b'\t' | b'\n' | b'\r', ..]) => {
            text.trim_end_matches(is_space).parse().ok()
        }
        _ => None,
    }
}

/// Moves the leading digits of `bytes` onto the end of `mantissa`, and counts them.
#[inline]
fn take_digits(bytes: &mut &[u8], mantissa: &mut i64) -> usize {
    let length = bytes.len();
    while let [digit @ b'0'..=b'9', rest @ ..] = *bytes {
        *mantissa = mantissa.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        *bytes = rest;
    }
    length - bytes.len()
}

/// XPath's `string()` of a number: the fewest digits that read back the same, and no exponent.
pub(crate) fn format(value: f64) -> String {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value == 0.0 => "0".into(),
        _ => value.to_string(),
    }
}

/// Shows `visit` what [`format()`] gives, without allocating for an integer.
pub(crate) fn spell<T>(value: f64, visit: impl FnOnce(&str) -> T) -> T {
    if value.fract() == 0.0 && value.abs() < POWERS_OF_TEN[EXACT_DIGITS] {
        visit(itoa::Buffer::new().format(value as i64))
    } else {
        visit(&format(value))
    }
}

/// XPath's `round()`: halves go toward positive infinity, and the sign of a zero is kept.
pub(crate) fn round(value: f64) -> f64 {
    let floor = value.floor();
    if value - floor >= 0.5 { floor + 1.0 } else { floor }.copysign(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling() {
        for text in ["12", "012", "12.", "12.0", " \t12\r\n", "1.2e1", "120E-1", ".12e+2 "] {
            assert_eq!(parse(text), Some(12.0), "{text:?}");
        }
        assert_eq!(parse("-0").map(f64::to_bits), Some((-0.0f64).to_bits()));
        assert_eq!(parse_strict(" -.5 "), Some(-0.5));
        assert_eq!(parse_strict("1e5"), None);
    }

    #[test]
    fn refuses_what_is_no_number() {
        let texts = "| |-|.|-.|+1| +1|--1|- 1|1 2|1e|e1|.e1|1.2.3|1,5|0x10|inf|-inf|NaN|2020-01";
        for text in texts.split('|').chain(["1\u{a0}", "\u{c}1", "1 \u{c}", "١"]) {
            assert_eq!(parse(text), None, "{text:?}");
        }
    }

    #[test]
    fn rounds_digits_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let mut text: String = (0..random.usize(1..24)).map(|_| random.digit(10)).collect();
            if random.bool() {
                text.insert(random.usize(..=text.len()), '.');
            }
            if random.bool() {
                text.insert(0, '-');
            }
            let expected = text.parse().ok().map(f64::to_bits);
            assert_eq!(parse(&text).map(f64::to_bits), expected, "{text}");
        }
    }

    #[test]
    fn writes_without_an_exponent() {
        let values = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 3.0, -0.1, 1e21, 1e-7];
        let expected = "NaN Infinity -Infinity 0 3 -0.1 1000000000000000000000 0.0000001";
        assert_eq!(values.map(format).join(" "), expected);
    }

    #[test]
    fn rounds_halves_upward() {
        let odd = 4_503_599_627_370_497.0;
        let values = [2.5, -2.5, -0.5, -0.0, 0.499_999_999_999_999_94, odd, f64::INFINITY];
        let expected = [3.0, -2.0, -0.0, -0.0, 0.0, odd, f64::INFINITY];
        assert_eq!(values.map(round).map(f64::to_bits), expected.map(f64::to_bits));
        assert!(round(f64::NAN).is_nan());
    }
}
