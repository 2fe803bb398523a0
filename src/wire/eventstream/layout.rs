//! Where a frame's parts lie, and its two checksums.

/// The bytes of the two lengths and their checksum.
pub(crate) const PRELUDE: usize = 12;
pub(crate) const CHECKSUM: usize = 4;

/// What a frame's prelude says.
#[derive(Clone, Copy)]
pub(super) struct Lengths {
    pub(super) total: usize,
    pub(super) headers: usize,
}

#[derive(Clone, Copy)]
pub(super) enum PreludeError {
    Checksum,
    Lengths,
}

/// The parts of a whole frame.
pub(super) struct Parts<'a> {
    pub(super) headers: &'a [u8],
    pub(super) payload: &'a [u8],
}

impl Lengths {
    pub(super) fn read(prelude: &[u8; PRELUDE]) -> Result<Self, PreludeError> {
        if !is_sealed(prelude) {
            return Err(PreludeError::Checksum);
        }
        let (numbers, _) = prelude.as_chunks();
        let [total, headers] = [numbers[0], numbers[1]].map(|number| u32::from_be_bytes(number) as usize);
        let has_room = total.checked_sub(PRELUDE + CHECKSUM).is_some_and(|room| headers <= room);
        if has_room { Ok(Self { total, headers }) } else { Err(PreludeError::Lengths) }
    }

    /// Divides the frame that has these lengths.
    pub(super) fn parts(self, frame: &[u8]) -> Parts<'_> {
        let (headers, payload) = frame[PRELUDE..self.total - CHECKSUM].split_at(self.headers);
        Parts { headers, payload }
    }
}

/// Whether `bytes` end in the checksum of all before it.
pub(super) fn is_sealed(bytes: &[u8]) -> bool {
    bytes.split_last_chunk().is_some_and(|(covered, sum)| crc32fast::hash(covered) == u32::from_be_bytes(*sum))
}

/// Adds the checksum of all that `bytes` hold.
pub(super) fn seal(bytes: &mut Vec<u8>) {
    bytes.extend(crc32fast::hash(bytes).to_be_bytes());
}

/// The whole frames that `body` starts with.
pub(super) fn frames(mut body: &[u8]) -> impl Iterator<Item = (Lengths, &[u8])> {
    std::iter::from_fn(move || {
        let lengths = Lengths::read(body.first_chunk()?).ok()?;
        let frame;
        (frame, body) = body.split_at_checked(lengths.total)?;
        Some((lengths, frame))
    })
}

/// In `edited`, which is `body` with some bytes overwritten, makes each checksum right that was so before.
pub(crate) fn reseal(body: &[u8], edited: &mut [u8]) {
    let mut start = 0;
    for (lengths, frame) in frames(body) {
        let own = edited.get_mut(start..start + lengths.total).filter(|_| is_sealed(frame));
        if let Some((covered, sum)) = own.and_then(<[u8]>::split_last_chunk_mut) {
            *sum = crc32fast::hash(covered).to_be_bytes();
        }
        start += lengths.total;
    }
}
