// Requests to the server, over one socket that reconnects by itself.

const RETRY_MILLISECONDS = 1500;
const LOST = "The studio's server is not answering. Your level is kept in this tab, and the page reconnects when it is back.";

export class Offline extends Error {}

const waiting = new Map();
let socket;
let newestSheet;
let count = 0;
let longest = Infinity;

/** The server would close the socket on a longer one. */
export function limitMessages(bytes) {
  longest = bytes;
}

/** Whether an answer came over the socket that is now open. */
export const isCurrent = (answer) => answer.sheet === newestSheet;

/** Resolves with the answer. Its `sheet` holds the pictures that its sprite numbers stand for. */
export function ask(what, values = {}, onPart = null) {
  return new Promise((resolve, reject) => {
    if (socket?.readyState !== WebSocket.OPEN) throw new Offline(LOST);
    const text = JSON.stringify({ id: ++count, ask: what, values });
    if (text.length > longest) throw new Error("That is more than the studio takes at once. Choose fewer levels.");
    waiting.set(count, { resolve, reject, onPart });
    socket.send(text);
  });
}

export function connect(onOpen, onLost) {
  const sheet = (newestSheet = []);
  let decoded = Promise.resolve();
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onopen = onOpen;
  socket.onmessage = ({ data }) => {
    const { id, part, answer, error } = JSON.parse(data);
    const request = waiting.get(id);
    if (part) return request.onPart(part);
    waiting.delete(id);
    if (error) return request.reject(new Error(error));
    if (answer.sprites?.length) {
      const images = answer.sprites.map((src) => Object.assign(new Image(), { src }));
      sheet.push(...images);
      decoded = Promise.all([decoded, ...images.map((image) => new Promise((done) => (image.onload = done)))]);
    }
    decoded.then(() => request.resolve({ ...answer, sheet }));
  };
  socket.onclose = ({ code, reason }) => {
    const error = new Offline(code === 1013 ? reason : LOST);
    for (const request of waiting.values()) request.reject(error);
    waiting.clear();
    onLost(error);
    setTimeout(connect, RETRY_MILLISECONDS, onOpen, onLost);
  };
}
