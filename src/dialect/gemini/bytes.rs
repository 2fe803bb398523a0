//! Members that are bytes, which protobuf's JSON writes in base64.

use base64::Engine;
use base64::alphabet;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

/// Either alphabet will do, with or without padding.
pub(super) fn is_base64(text: &str) -> bool {
    const CONFIG: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    static ENGINES: [GeneralPurpose; 2] =
        [GeneralPurpose::new(&alphabet::STANDARD, CONFIG), GeneralPurpose::new(&alphabet::URL_SAFE, CONFIG)];
    ENGINES.iter().any(|engine| engine.decode(text).is_ok())
}

/// A scenario's signature as it goes on the wire. One that is base64 already stays as it is.
pub(super) fn signature(opaque: &str) -> String {
    if is_base64(opaque) { opaque.to_owned() } else { STANDARD.encode(opaque) }
}
