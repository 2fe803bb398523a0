//! Whether the other end of a connection has read what it was sent.
//!
//! TCP does not say so. But if both ends are on one Linux machine, its kernel does.

use std::net::SocketAddr;

use tokio::net::TcpStream;

/// The client's end of a connection.
#[derive(Clone, Copy, Default)]
pub(crate) struct Peer(Option<Ends>);

#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
struct Ends {
    client: SocketAddr,
    server: SocketAddr,
}

impl Peer {
    pub(super) fn of(stream: &TcpStream) -> Self {
        Self(stream.peer_addr().ok().zip(stream.local_addr().ok()).map(|(client, server)| Ends { client, server }))
    }

    pub(crate) fn of_request<Body>(request: &hyper::Request<Body>) -> Self {
        request.extensions().get().copied().unwrap_or_default()
    }

    /// The bytes that have reached its socket and that it has not read. `None` if that cannot be known.
    pub(crate) fn unread(self) -> Option<u32> {
        self.0?.unread()
    }
}

#[cfg(not(target_os = "linux"))]
impl Ends {
    fn unread(self) -> Option<u32> {
        None
    }
}

/// The layouts are those of sock_diag(7).
#[cfg(target_os = "linux")]
impl Ends {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const TCP_LISTEN: u8 = 10;

    fn unread(self) -> Option<u32> {
        use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};
        /// Places in the answer: the message's type, `idiag_state` and `idiag_rqueue`.
        const TYPE: usize = 4;
        const STATE: usize = 17;
        const RECEIVE_QUEUE: usize = 72;

        let protocol = Some(netlink::SOCK_DIAG);
        let kernel =
            rustix::net::socket_with(AddressFamily::NETLINK, SocketType::DGRAM, SocketFlags::CLOEXEC, protocol).ok()?;
        rustix::net::send(&kernel, &self.query(), SendFlags::empty()).ok()?;
        let mut answer = [0; 128];
        // The kernel answers while the query is sent.
        rustix::net::recv(&kernel, &mut answer, RecvFlags::DONTWAIT).ok()?;
        let is_found = answer[TYPE..].starts_with(&Self::SOCK_DIAG_BY_FAMILY.to_ne_bytes());
        let unread = u32::from_ne_bytes(*answer[RECEIVE_QUEUE..].first_chunk()?);
        (is_found && answer[STATE] != Self::TCP_LISTEN).then_some(unread)
    }

    /// An `nlmsghdr` and an `inet_diag_req_v2` that ask for the client's socket.
    fn query(self) -> Vec<u8> {
        use std::net::IpAddr;
        const LENGTH: u32 = 72;
        const NLM_F_REQUEST: u16 = 1;
        const TCP: u8 = 6;
        const EVERY_STATE: [u8; 4] = [0xFF; 4];
        const ANY_INTERFACE: [u8; 4] = [0; 4];
        const NO_COOKIE: [u8; 8] = [0xFF; 8];

        let padded = |end: SocketAddr| match end.ip().to_canonical() {
            IpAddr::V4(address) => (u128::from(address.to_bits()) << 96).to_be_bytes(),
            IpAddr::V6(address) => address.octets(),
        };
        let family = match self.client.ip().to_canonical() {
            IpAddr::V4(_) => rustix::net::AddressFamily::INET,
            IpAddr::V6(_) => rustix::net::AddressFamily::INET6,
        };
        [
            &LENGTH.to_ne_bytes()[..],
            &Self::SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
            &NLM_F_REQUEST.to_ne_bytes(),
            &[0; 8],
            &[family.as_raw() as u8, TCP, 0, 0],
            &EVERY_STATE,
            &self.client.port().to_be_bytes(),
            &self.server.port().to_be_bytes(),
            &padded(self.client),
            &padded(self.server),
            &ANY_INTERFACE,
            &NO_COOKIE,
        ]
        .concat()
    }
}
