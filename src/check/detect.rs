//! Telling a stream's dialect from its events.

use crate::dialect::{Dialect, Hint};
use crate::json::Tape;
use crate::model::Limits;
use crate::turn::grammar::DONE;
use crate::wire::sse::{Decoder, Item};

/// Events that every dialect is asked about. After them, only a dialect that extends another still is.
const JUDGED_EVENTS: u32 = 16;

impl Dialect {
    /// The dialect of a stream, from as much of its start as is at hand. Events that no dialect knows are `sse`.
    ///
    /// # Errors
    /// The candidates, when the events fit several dialects equally or one only faintly.
    pub fn detect(stream: &[u8]) -> Result<Self, Vec<Self>> {
        let mut scores: Vec<(Self, u32)> = Self::all().map(|dialect| (dialect, 0)).collect();
        let (mut events, mut extension, mut tape) = (0, None, Tape::default());
        let mut judge = |item: Item<'_>| {
            let (Item::Event(event) | Item::Unfinished(event)) = item else { return };
            let json = tape.parse(event.data, Limits::default().depth).ok();
            let judged = events < JUDGED_EVENTS;
            events += u32::from(judged);
            for (dialect, score) in &mut scores {
                let spec = dialect.spec();
                match json {
                    Some(json) if judged || spec.extends => match (spec.hint)(spec, event.name, json) {
                        Hint::Mark => extension = extension.or(Some(*dialect)),
                        Hint::Likely if judged => *score += 3,
                        Hint::Faint if judged => *score += 1,
                        _ => {}
                    },
                    None if judged && event.data == DONE && spec.sentinel && !spec.extends => *score += 1,
                    _ => {}
                }
            }
        };
        let mut decoder = Decoder::default();
        // Past a limit, what was read still tells the dialect, and the check reports the limit.
        let _ = decoder.feed(stream, &mut judge);
        decoder.finish(&mut judge);

        let best = scores.iter().map(|(_, score)| *score).max().unwrap_or(0);
        let mut leaders: Vec<_> = scores.iter().filter(|(_, score)| *score == best).map(|(d, _)| *d).collect();
        match (extension, &leaders[..]) {
            (Some(dialect), _) => Ok(dialect),
            _ if best * 4 <= events => Ok(Self::SSE),
            (_, [only]) if best > events.min(3) => Ok(*only),
            _ => {
                leaders.push(Self::SSE);
                Err(leaders)
            }
        }
    }
}
