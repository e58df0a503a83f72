//! Reads the printed form of addresses. A state holds one per object, so this avoids the HCL parser.

use std::str::FromStr;

use super::{
    ConfigResource, InstanceKey, LocalResource, Mode, ModuleInstance, ModuleStep, Provider,
    ProviderConfig, ResourceInstance, Target,
};

#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not the address of {expected}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.0
            .strip_prefix(prefix)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn expect(&mut self, prefix: &str) -> Option<()> {
        self.eat(prefix).then_some(())
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Option<&'a str> {
        let (taken, rest) = self
            .0
            .split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        if !taken.is_empty() { Some(taken) } else { None }
    }

    fn name(&mut self) -> Option<&'a str> {
        self.take_while(|c| c == '-' || unicode_ident::is_xid_continue(c))
    }

    fn char(&mut self) -> Option<char> {
        let c = self.0.chars().next()?;
        self.0 = &self.0[c.len_utf8()..];
        Some(c)
    }

    fn code_point(&mut self, digits: usize) -> Option<char> {
        let (hex, rest) = self.0.split_at_checked(digits)?;
        self.0 = rest;
        char::from_u32(u32::from_str_radix(hex, 16).ok()?)
    }

    fn rest_of_string(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            match self.char()? {
                '"' => return Some(text),
                '\\' => text.push(match self.char()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'u' => self.code_point(4)?,
                    'U' => self.code_point(8)?,
                    c @ ('"' | '\\') => c,
                    _ => return None,
                }),
                '$' if self.eat("${") => text.push_str("${"),
                '%' if self.eat("%{") => text.push_str("%{"),
                c => text.push(c),
            }
        }
    }

    fn key(&mut self) -> Option<InstanceKey> {
        let key = if self.eat("[\"") {
            InstanceKey::Str(self.rest_of_string()?.into())
        } else if self.eat("[") {
            InstanceKey::Int(self.take_while(|c| c.is_ascii_digit())?.parse().ok()?)
        } else {
            return Some(InstanceKey::None);
        };
        self.expect("]").map(|()| key)
    }

    /// Any module steps, and the dot after them when more follows.
    fn module(&mut self) -> Option<ModuleInstance> {
        let mut steps = Vec::new();
        while self.eat("module.") {
            steps.push(ModuleStep {
                name: self.name()?.into(),
                key: self.key()?,
            });
            if !self.0.is_empty() && (!self.eat(".") || self.0.is_empty()) {
                return None;
            }
        }
        Some(steps.into_iter().collect())
    }

    fn target(&mut self) -> Option<Target> {
        let module = self.module()?;
        if self.0.is_empty() {
            if module.is_root() {
                return None;
            }
            return Some(Target::Module(module));
        }
        let mode = if self.eat("data.") {
            Mode::Data
        } else if self.eat("ephemeral.") {
            Mode::Ephemeral
        } else {
            Mode::Managed
        };
        let type_name = self.name()?;
        self.expect(".")?;
        let local = LocalResource::new(mode, type_name, self.name()?);
        Some(Target::from_parts(local.in_instance(&module), self.key()?))
    }

    fn provider(&mut self) -> Option<Provider> {
        let text = self
            .take_while(|c| c != '"' && !c.is_whitespace() && !c.is_control())?
            .to_lowercase();
        match text.split('/').collect::<Vec<_>>()[..] {
            ref parts if parts.iter().any(|part| matches!(*part, "" | "." | "..")) => None,
            [host, namespace, type_name] => Some(Provider::new(host, namespace, type_name)),
            _ => None,
        }
    }

    fn provider_config(&mut self) -> Option<ProviderConfig> {
        let module = self.module()?.path();
        self.expect("provider[\"")?;
        let provider = self.provider()?;
        self.expect("\"]")?;
        let alias = if self.eat(".") {
            Some(self.name()?.into())
        } else {
            None
        };
        Some(ProviderConfig {
            module,
            provider,
            alias,
        })
    }
}

macro_rules! from_str {
    ($type:ty, $expected:literal, $read:expr) => {
        impl FromStr for $type {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let read: fn(&mut Reader<'_>) -> Option<Self> = $read;
                let mut reader = Reader(text);
                match read(&mut reader) {
                    Some(address) if reader.0.is_empty() => Ok(address),
                    _ => Err(ParseError {
                        text: text.to_owned(),
                        expected: $expected,
                    }),
                }
            }
        }
    };
}

from_str!(ModuleInstance, "a module instance", |r| r.module());
from_str!(Target, "a module or resource", |r| r.target());
from_str!(ResourceInstance, "a resource instance", |r| r
    .target()?
    .to_instance());
// Old states name dependencies with instance keys, which the order does not use.
from_str!(ConfigResource, "a resource", |r| Some(
    r.target()?.resource()?.config()
));
from_str!(Provider, "a provider (HOST/NAMESPACE/TYPE)", |r| r
    .provider());
from_str!(ProviderConfig, "a provider configuration", |r| r
    .provider_config());
