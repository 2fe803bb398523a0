//! A feed of plain events, and a client that comes back to it.

use super::{each_is_found, planted};
use crate::mocks::http::Server;
use crate::{Folder, Ran};

#[derive(Clone, Copy, Debug)]
enum Feed {
    Correct,
    /// It opens a resumed stream with an event that bears the client's own id.
    Greets,
    /// It opens each stream with an event that has an id of its own.
    GreetsAnew,
    NoIds,
    StartsOver,
    OnlyNewEvents,
    RepeatsOne,
    LosesOne,
    LosesLater,
}

fn certify(feed: Feed, words: &str) -> Ran {
    let server = Server::start(move |request, responder| {
        let last: Option<u32> = request.header("last-event-id").map(|id| id.parse().unwrap());
        let mut events = responder.stream()?;
        let first = match (feed, last) {
            (_, None) | (Feed::StartsOver, _) => 1,
            (Feed::OnlyNewEvents, _) => 11,
            (Feed::RepeatsOne, Some(last)) => last,
            (Feed::LosesOne, Some(last)) => last + 2,
            (_, Some(last)) => last + 1,
        };
        if let (Feed::Greets, Some(last)) = (feed, last) {
            events.write(format!("id: {last}\ndata: welcome back\n\n").as_bytes())?;
        }
        if let Feed::GreetsAnew = feed {
            events.write(format!("id: hello-{first}\ndata: welcome\n\n").as_bytes())?;
        }
        for number in first..first + 10 {
            match feed {
                Feed::NoIds => events.data(number)?,
                Feed::LosesLater if last.is_some() && number == 6 => {}
                _ => events.write(format!("id: {number}\ndata: event {number}\n\n").as_bytes())?,
            }
        }
        events.end()
    });
    Folder::new().run(&format!("server {} -d sse -f json {words}", server.url()))
}

#[test]
fn a_correct_replay_passes_and_a_feed_without_ids_is_skipped() {
    for (feed, verdict) in
        [(Feed::Correct, "pass"), (Feed::Greets, "pass"), (Feed::GreetsAnew, "pass"), (Feed::NoIds, "skip")]
    {
        let report = certify(feed, "--strict --case reconnect --case text").says(0, &[]).json();
        assert_eq!(report["cases"][1]["verdict"], verdict, "{feed:?}: {report:#}");
    }
}

#[test]
fn each_wrong_replay_is_found() {
    let faults = [
        planted(Feed::StartsOver, "reconnect", "live/last-event-id-ignored"),
        planted(Feed::OnlyNewEvents, "reconnect", "live/last-event-id-ignored"),
        planted(Feed::RepeatsOne, "reconnect", "live/replay-wrong"),
        planted(Feed::LosesOne, "reconnect", "live/replay-wrong"),
        planted(Feed::LosesLater, "reconnect", "live/replay-wrong"),
    ];
    each_is_found(&faults, certify);
}
