import { z } from "zod";
import { phrasesLayer, recallLayer } from "../agent/memory-layers.js";
import { flag } from "../core/schemas.js";
import type { Embedder } from "../memory/embedder.js";
import { Memory } from "../memory/memory.js";
import type { NoteFile } from "../memory/note-files.js";
import { Phrases } from "../memory/phrases.js";
import { memoryTools } from "../memory/tools.js";
import { notesIn } from "../store/data-folder.js";
import { defineFeature } from "./feature.js";

export const memoryFeature = defineFeature({
  key: "memory",
  schema: z.strictObject({ embeddings: flag.default(true) }).prefault({}),
  create(config, runtime) {
    const { store, language, safety, sessions, supplied, log } = runtime.parts;
    let loaded: Promise<Embedder> | undefined;
    const embedder: Embedder = {
      async embed(texts) {
        if (!config.embeddings) return undefined;
        loaded ??= import("../memory/embedder.js").then(({ createEmbedder }) => createEmbedder(log));
        return (await loaded).embed(texts);
      },
      close: async () => (await loaded)?.close(),
    };
    /** The workspace adds its notes here. */
    const ownersFiles: (() => NoteFile[])[] = [];
    const memory = new Memory({
      store,
      embedder,
      folder: runtime.dataFolder && notesIn(runtime.dataFolder),
      readOnly: ({ id }) => (id === "owner" ? ownersFiles.flatMap((list) => list()) : []),
    });
    const phrases = new Phrases({ store, language, roles: safety.roles });
    for (const tool of [phrases.tool(), ...memoryTools(memory, runtime.parts)]) runtime.addTool(tool);
    supplied.phrases = phrasesLayer({ phrases, sessions });
    supplied.recall = recallLayer(memory);
    return { memory, ownersFiles, stop: embedder.close };
  },
});
