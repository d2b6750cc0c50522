// A worker that makes JPEGs and keeps time. In a tab behind the slides, the page's own timers crawl.

const MOST_BYTES = 950_000; // the gateway takes a megabyte

async function coded(bitmap) {
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
  for (const quality of [0.88, 0.6, 0.25]) {
    const blob = await canvas.convertToBlob({ type: "image/jpeg", quality });
    if (blob.size <= MOST_BYTES) return blob;
  }
  return null;
}

onmessage = async ({ data: { bitmap, pause } }) => {
  if (bitmap) postMessage(await coded(bitmap).catch(() => null));
  else setTimeout(() => postMessage(null), pause);
};
