//! The ports that a firewall's rule is about.

use super::data::Data;

const ALL: &str = "all";

/// A longer list is cut short.
const MAX_NAMED: usize = 12;

const KEYS: [&str; 4] = [
    "port",
    "ports",
    "destination_port_range",
    "destination_port_ranges",
];

/// Each like `22`, `8000-8080` or `all`. None is a secret.
pub(super) fn of(rule: &Data) -> Vec<String> {
    if rule.secret {
        return Vec::new();
    }
    let text = |key| rule.field(key).public_scalar().filter(|it| !it.is_empty());
    let protocol = text("protocol").or(text("ip_protocol")).unwrap_or("");
    if matches!(protocol, "-1" | ALL) {
        return vec![ALL.to_owned()];
    }
    // For these the same attributes hold a type of message.
    if matches!(protocol, "icmp" | "icmpv6" | "1" | "58") {
        return Vec::new();
    }
    match (text("from_port"), text("to_port")) {
        (Some("0"), Some("65535")) => return vec![ALL.to_owned()],
        (Some(from), Some(to)) if from != to => return vec![format!("{from}-{to}")],
        (Some(only), _) => return vec![only.to_owned()],
        (None, _) => {}
    }
    let mut ports = Vec::new();
    for value in KEYS.map(|key| rule.field(key)) {
        let listed = value.items().iter().filter(|_| !value.secret);
        for port in listed.chain([value]).filter_map(Data::public_scalar) {
            match port {
                "" => {}
                "*" => ports.push(ALL.to_owned()),
                _ => ports.push(port.to_owned()),
            }
        }
    }
    let allowed = rule.field("allow");
    if !allowed.secret {
        ports.extend(allowed.items().iter().flat_map(of));
    }
    ports
}

/// `port 22`, `ports 443, 22` or `all ports`. It is `None` if there are none.
pub(super) fn phrase<'a>(ports: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let mut named = Vec::new();
    let mut has_more = false;
    for port in ports {
        if named.contains(&port.as_str()) {
            continue;
        }
        if named.len() < MAX_NAMED || port == ALL {
            named.push(port.as_str());
        } else {
            has_more = true;
        }
    }
    Some(match named[..] {
        [] => return None,
        [ALL] => "all ports".to_owned(),
        [only] => format!("port {only}"),
        _ if has_more => format!("ports {} and others", named.join(", ")),
        _ => format!("ports {}", named.join(", ")),
    })
}
