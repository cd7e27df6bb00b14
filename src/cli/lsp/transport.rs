//! Messages over standard input and output. One that is no JSON-RPC gets an answer, where the
//! library's own transport would end the server.

use lsp_server::{Connection, ErrorCode, Message};
use serde_json::json;
use std::io::{self, Write};
use std::thread::{self, JoinHandle};

/// How the library tells a bad body, after which the next message can be found, from a bad header.
const BAD_BODY: &str = "malformed LSP payload";

/// The reader ends with the input or at `exit`, and the writer when the connection is dropped.
pub fn connect() -> (Connection, [JoinHandle<io::Result<()>>; 2]) {
    let (connection, Connection { sender, receiver }) = Connection::memory();
    let reader = thread::spawn(move || {
        loop {
            match Message::read(&mut io::stdin().lock()) {
                Ok(Some(message)) => {
                    let is_exit = matches!(&message, Message::Notification(it) if it.method == "exit");
                    if sender.send(message).is_err() || is_exit {
                        return Ok(());
                    }
                }
                Err(error) if error.to_string().starts_with(BAD_BODY) => refuse()?,
                end => return end.map(drop),
            }
        }
    });
    let writer = thread::spawn(move || receiver.iter().try_for_each(|message| message.write(&mut io::stdout().lock())));
    (connection, [reader, writer])
}

/// The library has no response with a null id.
fn refuse() -> io::Result<()> {
    let error =
        json!({ "code": ErrorCode::ParseError as i32, "message": "bpmnq cannot read a message, and passes over it" });
    let (body, mut out) = (json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush())
}
