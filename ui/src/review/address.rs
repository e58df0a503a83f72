//! Taking addresses apart as text, since documents give no other form.

/// Whether `text` can stand unquoted as an attribute name.
pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// The parts between dots, each as its name and its key with brackets.
pub fn steps(address: &str) -> Vec<(&str, &str)> {
    let mut steps = Vec::new();
    let (mut start, mut key, mut quoted, mut escaped) = (0, None, false, false);
    for (at, byte) in address.bytes().chain([b'.']).enumerate() {
        match byte {
            b'.' if !quoted || at == address.len() => {
                let key = key.take().unwrap_or(at);
                steps.push((&address[start..key], &address[key..at]));
                start = at + 1;
            }
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            b'[' if !quoted => key = key.or(Some(at)),
            _ => {}
        }
    }
    steps
}

/// `module.a[0].x.y["k"]` without any keys: `module.a.x.y`.
pub fn declaration(address: &str) -> String {
    let names: Vec<_> = steps(address).into_iter().map(|(name, _)| name).collect();
    names.join(".")
}

/// `module.a[0].x.y["k"]` as `module.a[0].x.y` and `["k"]`.
pub fn split_key(address: &str) -> (&str, &str) {
    if !address.ends_with(']') {
        return (address, "");
    }
    let before_digits = address[..address.len() - 1].trim_end_matches(|c: char| c.is_ascii_digit());
    if let Some(resource) = before_digits.strip_suffix('[') {
        return address.split_at(resource.len());
    }
    let key = steps(address).last().map_or(0, |(_, key)| key.len());
    address.split_at(address.len() - key)
}

/// The module calls that an address starts with, as in `a[0]`, and the rest of it.
pub fn split_modules(address: &str) -> (Vec<String>, &str) {
    let mut modules = Vec::new();
    let mut rest = address;
    for pair in steps(address).chunks(2) {
        let [("module", ""), (name, key)] = pair else {
            break;
        };
        modules.push(format!("{name}{key}"));
        let taken = "module.".len() + name.len() + key.len() + 1;
        rest = rest.get(taken..).unwrap_or("");
    }
    (modules, rest)
}

/// `module.vpc.aws_subnet.a` as `vpc › aws_subnet.a`.
pub fn short(address: &str) -> String {
    let (mut parts, rest) = split_modules(address);
    parts.extend((!rest.is_empty()).then(|| rest.to_owned()));
    parts.join(" › ")
}

/// Names every address in few words: `a.b[0-2, 7]`, `a.c["x", "y"]`.
pub fn compress<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    const KEYS_PER_LINE: usize = 8;
    let split: Vec<_> = addresses.into_iter().map(split_key).collect();
    let mut lines = Vec::new();
    for run in split.chunk_by(|a, b| a.0 == b.0 && !a.1.is_empty() && !b.1.is_empty()) {
        let (resource, first_key) = run[0];
        if run.len() == 1 {
            lines.push(format!("{resource}{first_key}"));
            continue;
        }
        let keys: Vec<_> = run.iter().map(|(_, key)| &key[1..key.len() - 1]).collect();
        let follows = |a: &&str, b: &&str| match (a.parse::<u64>(), b.parse::<u64>()) {
            (Ok(a), Ok(b)) => b.checked_sub(a) == Some(1),
            _ => false,
        };
        let ranges: Vec<_> = (keys.chunk_by(follows))
            .map(|range| match range {
                [first, _, .., last] => format!("{first}-{last}"),
                few => few.join(", "),
            })
            .collect();
        let chunks = ranges.chunks(KEYS_PER_LINE);
        lines.extend(chunks.map(|ranges| format!("{resource}[{}]", ranges.join(", "))));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_dots_brackets_and_quotes() {
        let address = r#"module.a["x.\"]["].module.b.t.n["k.[1]"]"#;
        assert_eq!(declaration(address), "module.a.module.b.t.n");
        assert_eq!(split_key(address).1, r#"["k.[1]"]"#);
        assert_eq!(short(address), r#"a["x.\"]["] › b › t.n["k.[1]"]"#);
    }

    #[test]
    fn runs_of_indexes_become_ranges() {
        let addresses = ["t.a[0]", "t.a[1]", "t.a[2]", "t.a[4]", "t.b", "t.c[\"k\"]"];
        assert_eq!(compress(addresses), ["t.a[0-2, 4]", "t.b", "t.c[\"k\"]"]);
    }
}
