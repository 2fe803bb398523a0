//! Collecting a body that may be compressed, up to a limit on its real size.

use std::io::Write;

use flate2::write::MultiGzDecoder;

use crate::model::Head;

/// Compressed bytes taken at a time. They can grow about a thousandfold before the limit is looked at.
const STEP: usize = 512;

pub(crate) struct Gunzip(Option<MultiGzDecoder<Vec<u8>>>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum BodyError {
    #[error("past the `body` limit: more than {0} bytes in one response, after decompression")]
    TooLarge(usize),
    #[error("the body is not the gzip that its `Content-Encoding` says")]
    NotGzip,
}

impl Gunzip {
    pub(crate) fn new(head: &Head) -> Self {
        let compressed = head.values("content-encoding").any(|coding| coding.to_ascii_lowercase().ends_with("gzip"));
        Self(compressed.then(|| MultiGzDecoder::new(Vec::new())))
    }

    /// Appends what `piece` holds to `body`, which may grow to `most` bytes.
    pub(crate) fn push(&mut self, piece: &[u8], body: &mut Vec<u8>, most: usize) -> Result<(), BodyError> {
        for step in piece.chunks(STEP) {
            match &mut self.0 {
                Some(decoder) => {
                    decoder.write_all(step).and_then(|()| decoder.flush()).map_err(|_| BodyError::NotGzip)?;
                    body.append(decoder.get_mut());
                }
                None => body.extend_from_slice(step),
            }
            if body.len() > most {
                return Err(BodyError::TooLarge(most));
            }
        }
        Ok(())
    }
}
