//! The verbs of `format`: `%[flags][width][.precision][[n]]letter`.

use super::characters::characters;
use crate::value::{Kind, Number, Type, Value, convert, json, limits};

/// `operands` must be wholly known and unmarked.
pub(super) fn render(template: &str, operands: &[Value]) -> Result<String, String> {
    let mut output = String::new();
    let mut next = 0;
    let mut used = 0;
    let mut rest = template;
    while let Some((literal, after)) = rest.split_once('%') {
        output.push_str(literal);
        if let Some(after) = after.strip_prefix('%') {
            output.push('%');
            rest = after;
            continue;
        }
        rest = after;
        let verb = Verb::read(&mut rest)?;
        let written = &after[..after.len() - rest.len()];
        let position = verb.operand.unwrap_or(next);
        let operand = operands.get(position).ok_or_else(|| {
            format!(
                "%{written} needs value {}, but {} were given",
                position + 1,
                operands.len()
            )
        })?;
        let room = verb.width.saturating_add(verb.precision.unwrap_or(0));
        limits::check_string(output.len().saturating_add(room)).map_err(|e| e.to_string())?;
        output += &verb
            .apply(operand)
            .map_err(|cause| format!("%{written}: {cause}"))?;
        next = position + 1;
        used = used.max(next);
    }
    if used < operands.len() {
        return Err(format!(
            "{} values were given, but it uses {used}",
            operands.len()
        ));
    }
    Ok(output + rest)
}

struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    operand: Option<usize>,
    letter: char,
}

fn take_while<'a>(rest: &mut &'a str, wanted: fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    taken
}

fn take_count(rest: &mut &str) -> usize {
    match take_while(rest, |c| c.is_ascii_digit()) {
        "" => 0,
        digits => digits.parse().unwrap_or(usize::MAX),
    }
}

impl<'a> Verb<'a> {
    fn read(rest: &mut &'a str) -> Result<Verb<'a>, String> {
        let flags = take_while(rest, |c| "0#-+ ".contains(c));
        let width = take_count(rest);
        let precision = rest.strip_prefix('.').map(|after| {
            *rest = after;
            take_count(rest)
        });
        let mut operand = None;
        if let Some(after) = rest.strip_prefix('[') {
            let malformed = "a value's position is written [1], [2] and so on";
            let (digits, after) = after.split_once(']').ok_or(malformed)?;
            if digits.starts_with(['0', '+']) {
                return Err(malformed.into());
            }
            operand = Some(digits.parse::<usize>().map_err(|_| malformed)? - 1);
            *rest = after;
        }
        let letter = rest.chars().next().filter(char::is_ascii_alphabetic);
        let letter = letter.ok_or("a verb must end in a letter; for a percent sign, write %%")?;
        *rest = &rest[1..];
        Ok(Verb {
            flags,
            width,
            precision,
            operand,
            letter,
        })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn apply(&self, operand: &Value) -> Result<String, String> {
        let as_json = |value: &Value| json::encode_plain(value).map_err(|error| error.to_string());
        let ty = match self.letter {
            'v' => {
                return Ok(self.pad_text(match operand.kind() {
                    Kind::String(text) if !self.has('#') => text.to_owned(),
                    Kind::Number(number) if !self.has('#') => {
                        sign(number).to_owned() + &general(number, None)
                    }
                    _ => as_json(operand)?,
                }));
            }
            't' => Type::Bool,
            's' | 'q' => Type::String,
            'b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => Type::Number,
            _ => return Err("there is no such verb".into()),
        };
        match convert(operand, &ty)
            .map_err(|error| error.to_string())?
            .kind()
        {
            Kind::Bool(value) => Ok(value.to_string()),
            Kind::String(text) => {
                let text = match self.precision {
                    Some(length @ 1..) => characters(text).take(length).collect(),
                    _ => text.to_owned(),
                };
                Ok(self.pad_text(if self.letter == 'q' {
                    as_json(&text.into())?
                } else {
                    text
                }))
            }
            Kind::Number(number) if "bdoxX".contains(self.letter) => self.integer(number),
            Kind::Number(number) => Ok(self.float(number)),
            _ => Err("only %v can write null".into()),
        }
    }

    fn pad_text(&self, text: String) -> String {
        if self.width == 0 {
            return text;
        }
        let missing = self.width.saturating_sub(characters(&text).count());
        let padding = if self.has('0') { "0" } else { " " }.repeat(missing);
        if self.has('-') {
            text + &padding
        } else {
            padding + &text
        }
    }

    fn pad_number(&self, prefix: &str, digits: &str, with_zeros: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + digits.len());
        match (with_zeros, self.has('-')) {
            (true, _) => [prefix, &"0".repeat(missing), digits].concat(),
            (false, true) => [prefix, digits, &" ".repeat(missing)].concat(),
            (false, false) => [&" ".repeat(missing), prefix, digits].concat(),
        }
    }

    fn positive_sign(&self) -> &'static str {
        ["+", " "]
            .into_iter()
            .find(|flag| self.flags.contains(flag))
            .unwrap_or("")
    }

    fn integer(&self, number: &Number) -> Result<String, String> {
        let size = number.abs().to_bigint().ok_or("it needs a whole number")?;
        if number.is_zero() && self.precision == Some(0) {
            return Ok(String::new());
        }
        let (radix, digits) = match self.letter {
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            _ => ("", size.to_string()),
        };
        let sign = if number.is_negative() {
            "-"
        } else {
            self.positive_sign()
        };
        let prefix = [sign, if self.has('#') { radix } else { "" }].concat();
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        let with_zeros = self.has('0') && !self.has('-') && self.precision.is_none();
        Ok(self.pad_number(&prefix, &(zeros + &digits), with_zeros))
    }

    fn float(&self, number: &Number) -> String {
        let places = self.precision.unwrap_or(6);
        let digits = match self.letter {
            _ if number.is_infinite() => "Inf".to_owned(),
            'e' | 'E' => Decimal::exact(number)
                .rounded(places as isize + 1)
                .scientific(places),
            'f' => {
                let exact = Decimal::exact(number);
                let kept = exact.point + places as isize;
                exact.rounded(kept).fixed(places)
            }
            _ => general(number, self.precision),
        };
        let digits = if self.letter.is_uppercase() {
            digits.replace('e', "E")
        } else {
            digits
        };
        let sign = match sign(number) {
            "+" if self.has(' ') => " ",
            "" => self.positive_sign(),
            sign => sign,
        };
        self.pad_number(sign, &digits, self.has('0') && !number.is_infinite())
    }
}

fn sign(number: &Number) -> &'static str {
    match number {
        _ if number.is_sign_negative() => "-",
        _ if number.is_infinite() => "+",
        _ => "",
    }
}

/// `%g`, without the sign.
fn general(number: &Number, precision: Option<usize>) -> String {
    if number.is_infinite() {
        return "Inf".to_owned();
    }
    let significant = precision.map(|digits| digits.max(1) as isize);
    let decimal = match significant {
        Some(significant) => Decimal::exact(number).rounded(significant),
        None => Decimal::new(number.shortest_digits()),
    };
    let length = decimal.digits.len() as isize;
    if length > 0 && !(-4..significant.unwrap_or(6)).contains(&(decimal.point - 1)) {
        decimal.scientific(decimal.digits.len() - 1)
    } else {
        decimal.fixed((length - decimal.point).max(0) as usize)
    }
}

/// `0.DIGITS * 10^point`, with no trailing zeros.
struct Decimal {
    digits: Vec<u8>,
    point: isize,
}

impl Decimal {
    fn new((digits, point): (String, isize)) -> Decimal {
        Decimal {
            digits: digits.trim_end_matches('0').into(),
            point: if digits.is_empty() { 0 } else { point },
        }
    }

    fn exact(number: &Number) -> Decimal {
        Decimal::new(number.exact_digits())
    }

    /// Keeps `count` digits, rounding half to even.
    fn rounded(mut self, count: isize) -> Decimal {
        let Ok(count) = usize::try_from(count) else {
            return Decimal {
                digits: Vec::new(),
                point: 0,
            };
        };
        let dropped = self.digits.split_off(count.min(self.digits.len()));
        let is_odd = self.digits.last().is_some_and(|digit| digit % 2 == 1);
        let rounds_up = dropped[..] > b"5"[..] || (dropped == b"5" && is_odd);
        let vanishing = if rounds_up { b'9' } else { b'0' };
        while self.digits.pop_if(|digit| *digit == vanishing).is_some() {}
        match self.digits.last_mut() {
            Some(last) if rounds_up => *last += 1,
            None if rounds_up => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            _ => {}
        }
        self
    }

    fn span(&self, from: isize, count: usize) -> String {
        let digit = |at| {
            usize::try_from(at)
                .ok()
                .and_then(|at| self.digits.get(at).copied())
        };
        (from..)
            .take(count)
            .map(|at| char::from(digit(at).unwrap_or(b'0')))
            .collect()
    }

    fn fixed(&self, places: usize) -> String {
        let whole = if self.point > 0 {
            self.span(0, self.point as usize)
        } else {
            "0".into()
        };
        let dot = if places > 0 { "." } else { "" };
        format!("{whole}{dot}{}", self.span(self.point, places))
    }

    fn scientific(&self, places: usize) -> String {
        let exponent = if self.digits.is_empty() {
            0
        } else {
            self.point - 1
        };
        let dot = if places > 0 { "." } else { "" };
        format!(
            "{}{dot}{}e{exponent:+03}",
            self.span(0, 1),
            self.span(1, places)
        )
    }
}
