// Does one job for `offscreen.js`: an article, a file, an image or a script.

const MAX_IMAGE_PX = 2048;
/** A larger file is encoded again, even if it has few enough pixels. */
const MAX_KEPT_IMAGE_BYTES = 2_000_000;

onmessage = async ({ data }) => {
  // The wasm throws a string to name a fault. Anything else is a panic.
  postMessage(await work(data).catch(error => ({ fault: typeof error === 'string' ? error : 'failed' })));
};

/** @param {ReaderJob} job @returns {Promise<ReaderOutcome>} */
async function work(job) {
  if (job.kind === 'image') return fitImage(job.data, job.mimeType).catch(() => ({ fault: 'damaged' }));
  const reader = await import('./wasm/reader.js');
  await reader.default();
  if (job.kind === 'script') {
    const error = reader.syntax_error(job.code);
    return { syntax: error ? { message: error.message, line: error.line, column: error.column } : null };
  }
  if (job.kind === 'article') return { text: reader.article_text(job.html) };
  const bytes = Uint8Array.fromBase64(job.data);
  if (job.kind === 'file') return { file: JSON.parse(reader.file_text(bytes, job.limit)) };
  return { text: job.kind === 'rows' ? reader.rows_text(bytes) : reader.plain_text(bytes) };
}

/** An image that every model takes. Gemini takes no GIF. @param {string} data @param {string} mimeType */
async function fitImage(data, mimeType) {
  const file = new Blob([Uint8Array.fromBase64(data)], { type: mimeType });
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, MAX_IMAGE_PX / Math.max(bitmap.width, bitmap.height));
  if (scale === 1 && file.size <= MAX_KEPT_IMAGE_BYTES && mimeType !== 'image/gif') return { image: { mimeType, data } };

  const [width, height] = [bitmap.width, bitmap.height].map(side => Math.max(1, Math.round(side * scale)));
  const canvas = new OffscreenCanvas(width, height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
  // What is transparent would turn black in a JPEG.
  pen.fillStyle = '#fff';
  pen.fillRect(0, 0, width, height);
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(bitmap, 0, 0, width, height);
  const fitted = await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.9 });
  return { image: { mimeType: fitted.type, data: new Uint8Array(await fitted.arrayBuffer()).toBase64() } };
}
