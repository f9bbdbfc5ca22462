import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/memagen/server/web/static",
    emptyOutDir: true,
    // The content security policy takes no inlined font.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    reportCompressedSize: false,
    // The licences of what is bundled travel with the wheel.
    license: { fileName: "licenses.txt" },
  },
});
