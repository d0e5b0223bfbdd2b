import type { Feature } from '../feature';
import { LogsController } from './logs.controller';
import { PagesController } from './pages.controller';
import { SessionsController } from './sessions.controller';

export const consoleFeature: Feature = { controllers: [PagesController, SessionsController, LogsController] };
