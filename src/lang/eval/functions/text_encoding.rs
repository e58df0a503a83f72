//! Character encodings, by their IANA names.

use encoding_rs::Encoding;

use super::encoding::{from_base64, to_base64};
use super::function::{Arguments, CallError, CallResult, Function, string};
use crate::value::{Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "textencodebase64",
            [string("string"), string("encoding")],
            Type::String,
            |args| {
                let bytes = Charset::named(args)?.encode(args.text(0));
                bytes
                    .map(to_base64)
                    .ok_or_else(|| CallError::at(0, "it has a character that the encoding lacks"))
            },
        )
        .about("The Base64 form of a string's bytes in a character encoding."),
        Function::new(
            "textdecodebase64",
            [string("source"), string("encoding")],
            Type::String,
            |args| {
                let text = Charset::named(args)?.decode(&from_base64(args, 0)?);
                let text = text.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
                text.map(Value::string)
                    .ok_or_else(|| CallError::at(0, "its bytes are not text in that encoding"))
            },
        )
        .about("The text that a Base64 string holds in a character encoding."),
    ]
}

/// These tell the IANA aliases among the web's names for an encoding from the rest.
const IANA_ALIAS_PREFIXES: [&str; 10] = [
    "cs", "l", "iso_", "iso-", "ms_kanji", "cp866", "arabic", "cyrillic", "greek", "hebrew",
];

/// encoding_rs follows the web, which reads some names as larger encodings and writes no UTF-16.
enum Charset {
    /// Each byte up to this one is its own code point.
    Direct(u8),
    Utf16WithMark,
    Utf16(&'static Encoding),
    Web(&'static Encoding),
}

impl Charset {
    fn named(args: &Arguments) -> CallResult<Charset> {
        let name = args.text(1).trim().to_ascii_lowercase();
        Ok(match &*name {
            "us-ascii" | "us" | "csascii" | "iso646-us" | "ansi_x3.4-1968" => Charset::Direct(0x7f),
            "iso-8859-1" | "iso_8859-1" | "iso_8859-1:1987" | "latin1" | "l1" | "ibm819"
            | "cp819" | "iso-ir-100" | "csisolatin1" => Charset::Direct(0xff),
            "utf-16" | "csutf16" => Charset::Utf16WithMark,
            "utf-16be" | "csutf16be" => Charset::Utf16(encoding_rs::UTF_16BE),
            "utf-16le" | "csutf16le" => Charset::Utf16(encoding_rs::UTF_16LE),
            _ => {
                let is_iana = |encoding: &&'static Encoding| {
                    (encoding.name().eq_ignore_ascii_case(&name) && !name.starts_with("x-"))
                        || IANA_ALIAS_PREFIXES
                            .iter()
                            .any(|alias| name.starts_with(alias))
                };
                let encoding = Encoding::for_label_no_replacement(name.as_bytes()).filter(is_iana);
                Charset::Web(
                    encoding
                        .filter(|&found| found.output_encoding() == found)
                        .ok_or_else(|| {
                            args.invalid(
                                1,
                                "it is not the IANA name of a supported encoding",
                                &args[1],
                            )
                        })?,
                )
            }
        })
    }

    fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let utf16 =
            |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        match *self {
            Charset::Direct(last) => text
                .chars()
                .map(|c| u8::try_from(c).ok().filter(|&b| b <= last))
                .collect(),

            Charset::Utf16WithMark => Some(utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
            Charset::Utf16(order) if order == encoding_rs::UTF_16BE => {
                Some(utf16(text, u16::to_be_bytes))
            }
            Charset::Utf16(_) => Some(utf16(text, u16::to_le_bytes)),
            Charset::Web(encoding) => {
                let (bytes, _, is_lossy) = encoding.encode(text);
                if !is_lossy {
                    Some(bytes.into_owned())
                } else {
                    None
                }
            }
        }
    }

    fn decode(&self, bytes: &[u8]) -> Option<String> {
        match *self {
            Charset::Direct(last) => bytes
                .iter()
                .map(|&b| (b <= last).then_some(char::from(b)))
                .collect(),
            Charset::Utf16WithMark => Some(encoding_rs::UTF_16BE.decode(bytes).0.into_owned()),
            // The web fills the gaps in Windows code pages with control characters.
            Charset::Web(encoding) if encoding.name().starts_with("windows-") => {
                let text = encoding.decode_without_bom_handling(bytes).0;
                if !text.contains(|c| ('\u{80}'..='\u{9f}').contains(&c)) {
                    Some(text.into_owned())
                } else {
                    None
                }
            }
            Charset::Utf16(encoding) | Charset::Web(encoding) => {
                Some(encoding.decode_without_bom_handling(bytes).0.into_owned())
            }
        }
    }
}
