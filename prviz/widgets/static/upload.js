// A file picker that checks the size first and sends in pieces: one large message would close the websocket.

const PIECE = 4e6; // bytes
const LONGEST_SIDE = 1024; // pixels, of a picture that the browser decodes

// For a Python with no Pillow. The browser turns the picture upright and grey, on white, and the
// result is a PGM file, which NumPy can read. It is null if the browser cannot decode the file.
async function asPixels(file) {
  const picture = await createImageBitmap(file).catch(() => null);
  if (!picture) return null;
  const shrink = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((side) => Math.max(1, Math.round(side * shrink)));
  const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" }).fillRect(0, 0, width, height);
  context.globalCompositeOperation = "luminosity";
  context.drawImage(picture, 0, 0, width, height);
  picture.close();
  const grey = context.getImageData(0, 0, width, height).data.filter((_, index) => index % 4 === 0);
  return new Blob([`P5 ${width} ${height} 255\n`, grey]);
}

export default {
  render({ model, el }) {
    const input = Object.assign(document.createElement("input"), { type: "file", accept: "image/*", ariaLabel: model.get("label") });
    input.onchange = async () => {
      const [file] = input.files;
      if (!file) return;
      if (file.size > model.get("most_bytes")) model.send({ size: file.size });
      else {
        // What the browser cannot decode goes as it is, for Python to refuse.
        const sent = (model.get("needs_pixels") && (await asPixels(file))) || file;
        const bytes = await sent.arrayBuffer();
        for (let at = 0; at === 0 || at < sent.size; at += PIECE) {
          model.send({ size: sent.size, at }, undefined, [bytes.slice(at, at + PIECE)]);
        }
      }
      input.value = ""; // so that the same file can be chosen again
    };
    el.append(input);
  },
};
