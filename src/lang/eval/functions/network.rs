//! IP prefix arithmetic.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

use super::function::{Arguments, CallError, CallResult, Function, number, string};
use crate::value::{Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "cidrhost",
            [string("prefix"), number("hostnum")],
            Type::String,
            host,
        )
        .about(
            "The address with a given number in a prefix. A negative number counts from the end.",
        ),
        Function::new("cidrnetmask", [string("prefix")], Type::String, netmask)
            .about("The dotted mask of an IPv4 prefix."),
        Function::new(
            "cidrsubnet",
            [string("prefix"), number("newbits"), number("netnum")],
            Type::String,
            subnet,
        )
        .about(
            "The subnet with a given number, among those that are `newbits` longer than a prefix.",
        ),
        Function::new(
            "cidrsubnets",
            [string("prefix")],
            Type::list(Type::String),
            subnets,
        )
        .and_any_number_of(number("newbits"))
        .about("Consecutive subnets of a prefix, each longer by the given number of bits."),
        Function::new(
            "cidrcontains",
            [
                string("containing_prefix"),
                string("contained_ip_or_prefix"),
            ],
            Type::Bool,
            contains,
        )
        .maybe_null()
        .about("Whether an address or a prefix lies inside a prefix."),
    ]
}

#[derive(Clone, Copy)]
struct Prefix {
    first: u128,
    length: u32,
    /// 32 or 128.
    width: u32,
}

/// The largest number that fits in `bits` bits.
fn ones(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

/// Leading zeros are allowed, and do not mean octal.
fn decimal<T: std::str::FromStr>(text: &str) -> Option<T> {
    if text.starts_with('+') {
        return None;
    }
    text.parse().ok()
}

impl Prefix {
    fn address(text: &str) -> Option<Prefix> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Some(Prefix {
                first: address.into(),
                length: 128,
                width: 128,
            });
        }
        let octets: Vec<u8> = text.split('.').map(decimal).collect::<Option<_>>()?;
        Some(Prefix {
            first: u32::from_be_bytes(octets.try_into().ok()?).into(),
            length: 32,
            width: 32,
        })
    }

    fn parse(text: &str) -> Option<Prefix> {
        let (address, length) = text.split_once('/')?;
        let Prefix { first, width, .. } = Prefix::address(address)?;
        let length = decimal(length).filter(|&length| length <= width)?;
        Some(Prefix {
            first: first & !ones(width - length),
            length,
            width,
        })
    }

    fn argument(args: &Arguments) -> CallResult<Prefix> {
        Prefix::parse(args.text(0))
            .ok_or_else(|| args.invalid(0, "it is not a prefix like 10.0.0.0/16", &args[0]))
    }

    fn host_mask(self) -> u128 {
        ones(self.width - self.length)
    }

    fn last(self) -> u128 {
        self.first | self.host_mask()
    }

    /// The first subnet that is longer by the number of bits at `position`.
    fn extended(self, args: &Arguments, position: usize) -> CallResult<Prefix> {
        let bits = args.count(position)?;
        if bits > (self.width - self.length) as usize {
            return Err(CallError::at(
                position,
                format!("the prefix would be longer than {} bits", self.width),
            ));
        }
        Ok(Prefix {
            length: self.length + bits as u32,
            ..self
        })
    }

    fn write(self, address: u128) -> String {
        let wide = Ipv6Addr::from(address);
        match wide.to_ipv4_mapped() {
            _ if self.width == 32 => Ipv4Addr::from(address as u32).to_string(),
            Some(mapped) => mapped.to_string(),
            None => wide.to_string(),
        }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_mapped = self.width == 128 && Ipv6Addr::from(self.first).to_ipv4_mapped().is_some();
        write!(
            f,
            "{}/{}",
            self.write(self.first),
            self.length - if is_mapped { 96 } else { 0 }
        )
    }
}

/// The size of the whole number at `position`, if it fits in an address.
fn magnitude(args: &Arguments, position: usize) -> CallResult<Option<u128>> {
    let whole = args.number(position).abs().to_bigint();
    Ok(whole
        .ok_or_else(|| CallError::at(position, "it must be a whole number"))?
        .try_into()
        .ok())
}

fn host(args: &Arguments) -> CallResult {
    let prefix = Prefix::argument(args)?;
    let offset = magnitude(args, 1)?.and_then(|size| {
        if args.number(1).is_negative() {
            prefix.host_mask().checked_sub(size - 1)
        } else {
            Some(size)
        }
    });
    let offset = offset.filter(|&offset| offset <= prefix.host_mask());
    let offset =
        offset.ok_or_else(|| CallError::at(1, "the prefix has no host with that number"))?;
    Ok(prefix.write(prefix.first | offset).into())
}

fn netmask(args: &Arguments) -> CallResult {
    match Prefix::argument(args)? {
        prefix @ Prefix { width: 32, .. } => Ok(prefix.write(!prefix.host_mask()).into()),
        _ => Err(CallError::at(0, "only an IPv4 prefix has a netmask")),
    }
}

fn subnet(args: &Arguments) -> CallResult {
    let parent = Prefix::argument(args)?;
    let mut subnet = parent.extended(args, 1)?;
    let number = magnitude(args, 2)?
        .filter(|&number| {
            number <= ones(subnet.length - parent.length) && !args.number(2).is_negative()
        })
        .ok_or_else(|| CallError::at(2, "it must be at least 0, and fit in `newbits` bits"))?;
    subnet.first |= number
        .checked_shl(subnet.width - subnet.length)
        .unwrap_or(0);
    Ok(subnet.to_string().into())
}

fn subnets(args: &Arguments) -> CallResult {
    let parent = Prefix::argument(args)?;
    let mut free = Some(parent.first);
    let mut subnets = Vec::new();
    for position in 1..args.len() {
        if !(1..=32).contains(&args.integer(position)?) {
            return Err(CallError::at(position, "it must add from 1 to 32 bits"));
        }
        let mut subnet = parent.extended(args, position)?;
        subnet.first = free
            .and_then(|free| free.checked_next_multiple_of(subnet.host_mask() + 1))
            .filter(|&first| first <= parent.last())
            .ok_or_else(|| {
                CallError::at(position, "the prefix has no room left for this subnet")
            })?;
        free = subnet.last().checked_add(1);
        subnets.push(subnet.to_string().into());
    }
    Ok(Value::list(Type::String, subnets))
}

fn contains(args: &Arguments) -> CallResult {
    let outer = Prefix::argument(args)?;
    let inner = Prefix::address(args.text(1)).or_else(|| Prefix::parse(args.text(1)));
    let inner =
        inner.ok_or_else(|| args.invalid(1, "it is neither an address nor a prefix", &args[1]))?;
    if outer.width != inner.width {
        return Err(CallError::at(1, "IPv4 and IPv6 cannot be compared"));
    }
    Ok((outer.first <= inner.first && inner.last() <= outer.last()).into())
}
