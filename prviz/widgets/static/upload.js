// A file picker that checks the size first and sends in pieces: one large message would close the websocket.

const PIECE = 4e6; // bytes

export default {
  render({ model, el }) {
    const input = Object.assign(document.createElement("input"), { type: "file", accept: "image/*", ariaLabel: model.get("label") });
    input.onchange = async () => {
      const [file] = input.files;
      if (!file) return;
      if (file.size > model.get("most_bytes")) model.send({ size: file.size });
      else {
        const bytes = await file.arrayBuffer();
        for (let at = 0; at === 0 || at < file.size; at += PIECE) {
          model.send({ size: file.size, at }, undefined, [bytes.slice(at, at + PIECE)]);
        }
      }
      input.value = ""; // so that the same file can be chosen again
    };
    el.append(input);
  },
};
