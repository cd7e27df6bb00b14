//! Messages over standard input and output. One that is no JSON-RPC gets an answer, where the
//! library's own transport would end the server.

use lsp_server::{Connection, ErrorCode, Message};
use serde_json::json;
use std::io::{self, Write};
use std::string::FromUtf8Error;
use std::thread::{self, JoinHandle};

/// After such an error the next message can be found, unlike after a bad header.
fn is_of_the_body(error: &io::Error) -> bool {
    error
        .get_ref()
        .is_some_and(|cause| cause.is::<FromUtf8Error>() || cause.to_string().starts_with("malformed LSP payload"))
}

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
                Err(error) if is_of_the_body(&error) => refuse()?,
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
