import { z } from 'zod';

// Zod would try `new Function`, which the page's policy forbids. This must come before any schema is made.
z.config({ jitless: true });
